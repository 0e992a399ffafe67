// The experiment that runs a user's own training program. docs/scripts.md has the contract.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <iterator>
#include <thread>
#include <uelu/experiment.hpp>

#include "plugins/experiments/script/command.hpp"
#include "plugins/experiments/script/ending.hpp"
#include "plugins/experiments/script/metric_lines.hpp"
#include "plugins/experiments/script/process_tree.hpp"
#include "plugins/experiments/script/user_files.hpp"
#include "sdk/base/digest.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/numbers.hpp"
#include "sdk/base/status.hpp"
#include "sdk/formula/emit/pytorch_source.hpp"

namespace uelu::script {
namespace {

namespace fs = std::filesystem;

// A uelu_activation.py of the user's would be imported in every run, whatever the activation.
void RefuseStrayActivation(const UserFiles& files) {
  for (const fs::path& folder : files.first_import_folders) {
    for (const char* name :
         {"uelu_activation.py", "uelu_activation.pyc", "uelu_activation/__init__.py"}) {
      if (!Exists(folder / name)) continue;
      throw BadInput(absl::StrCat((folder / name).string(),
                                  " would be imported in place of each run's own activation; "
                                  "delete or rename it"));
    }
  }
}

// uelu cannot see a script's data, so the dataset's fingerprint is that of the script's code.
Dataset Describe(const UserFiles& files, const fs::path& directory) {
  constexpr std::size_t kMostNames = 5;
  std::vector<std::string> digests;
  std::vector<std::string> names;
  for (const std::string& name : files.code) {
    digests.push_back(ContentDigest(directory / name));
    names.push_back(fs::path(name).filename());
  }
  std::ranges::sort(digests);  // the order of the paths may differ between machines
  if (names.size() > kMostNames) {
    names[kMostNames - 1] = absl::StrCat("and ", names.size() - kMostNames + 1, " more files");
    names.resize(kMostNames);
  }
  return {Sha256Of(absl::StrJoin(digests, "")), names.empty()
                                                    ? "whatever the script reads"
                                                    : "the code in " + absl::StrJoin(names, ", ")};
}

Dataset Prepare(const Request& request, const Host& host) {
  // A cluster's login node need not have the compute nodes' programs.
  if (!request.device.empty() && access(ProgramOf(request).c_str(), X_OK) != 0) {
    throw BadInput(absl::StrCat(
        "the command's program \"", CommandOf(request).front(),
        "\" is not in PATH, or is not executable; give each argument as an item of its own"));
  }
  const UserFiles files = FindUserFiles(request);
  RefuseStrayActivation(files);
  host.RecordFact(UELU_FACT_CODE_FILES, absl::StrJoin(files.code, "\n"));
  host.RecordFact(UELU_FACT_INPUT_FILES, absl::StrJoin(files.inputs, "\n"));
  return Describe(files, request.settings.Path("directory"));
}

// The files that a run created, one on each line.
std::string NewFiles(const UserFiles& before, const UserFiles& after) {
  std::vector<std::string> names;
  std::ranges::set_difference(after.code, before.code, std::back_inserter(names));
  std::ranges::set_difference(after.inputs, before.inputs, std::back_inserter(names));
  return absl::StrJoin(names, "\n");
}

// The bytes in the pipe, waiting up to 0.1 s for some. std::nullopt once it has no writer.
std::optional<std::string> ReadSome(int pipe) {
  pollfd waiting{pipe, POLLIN, 0};
  if (poll(&waiting, 1, /*timeout=*/100) <= 0) return "";
  std::array<char, 1 << 14> block;
  const ssize_t count = read(pipe, block.data(), block.size());
  if (count == 0) return std::nullopt;
  return std::string(block.data(), std::max<ssize_t>(count, 0));
}

// Sends SIGTERM, and reads on while the processes save. The host kills those that take too long.
[[noreturn]] void Terminate(const ProcessTree& processes, int pipe, MetricLines& lines) {
  processes.Signal(SIGTERM);
  for (bool alive = true, drained = false; alive || !drained;) {
    alive = processes.Signal(0);
    const std::optional<std::string> output = ReadSome(pipe);
    lines.Add(output.value_or(""));
    drained = output.value_or("").empty();
    if (!output && alive) std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  throw Interrupted();
}

// Reads until the script itself exits, since its children may keep the pipe open. It then waits a
// moment more, so that a `tee` can pass on the last lines.
Exit ReadUntilExit(ProcessTree& processes, int pipe, MetricLines& lines, const Host& host) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::seconds kGrace(2);
  std::optional<Clock::time_point> deadline;
  for (bool open = true; !deadline || (open && Clock::now() < *deadline);) {
    if (host.ShouldStop()) Terminate(processes, pipe, lines);
    const std::optional<std::string> output = ReadSome(pipe);
    open = output.has_value();
    lines.Add(output.value_or(""));
    if (!deadline && processes.ScriptExit()) deadline = Clock::now() + kGrace;
    if (!open && !deadline) std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  const Exit exit = *processes.ScriptExit();
  processes.Kill();
  for (std::string rest; !(rest = ReadSome(pipe).value_or("")).empty();) lines.Add(rest);
  // A scheduler may have signalled the script before the host.
  if (host.ShouldStop()) throw Interrupted();
  return exit;
}

void Run(const Request& request, const Host& host) {
  const fs::path folder = request.path;
  const UserFiles files = FindUserFiles(request);
  RefuseStrayActivation(files);
  if (host.ShouldStop()) throw Interrupted();
  OrThrow(WriteFile(folder / "uelu_activation.py", formula::PyTorchSource({request.formula})));
  const std::size_t log_start = ReadFile(folder / "run.log").value_or("").size();

  std::array<int, 2> pipe{};
  if (pipe2(pipe.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category());
  ProcessTree processes(InvocationOf(request), {.out = pipe[1], .err = STDERR_FILENO}, folder);
  close(pipe[1]);
  MetricLines lines(folder / "resume-curve.jsonl", MetricNames(request), host);
  const Exit exit = ReadUntilExit(processes, pipe[0], lines, host);
  host.RecordFact(UELU_FACT_CREATED_FILES, NewFiles(files, FindUserFiles(request)));
  const auto log = [&] { return ReadFile(folder / "run.log").value_or("").erase(0, log_start); };
  if (!exit.ok()) {
    const std::string cause = CauseOfFailure(log());
    throw std::runtime_error(
        absl::StrCat("the script ", exit.Describe(), cause.empty() ? "" : ": ", cause));
  }

  const std::optional<CurveEnd> end = lines.Finish();
  if (!end) return;
  host.RecordFact(UELU_FACT_LAST_STEP, FormatNumber(end->step));
  const std::string sign = SignOfDeath(log(), *end, request, files.has_wrapper);
  if (sign.empty()) return;
  throw std::runtime_error(absl::StrCat(
      "the trainer seems to have died after ", end->counter, " ", FormatNumber(end->step), " (",
      sign,
      "), though the command exited with status 0; if it did not, have it print its metric on a "
      "last line with no \"",
      end->counter, "\""));
}

UELU_EXPERIMENT(script, {.help = "Your own training program, which the protocol describes",
                         .schema = {"step", "Step", "step_metrics.csv", {}, {}},
                         .prepare = Prepare,
                         .run = Run,
                         .takes = UELU_TAKES_GATES | UELU_TAKES_REDUCTIONS |
                                  UELU_TAKES_RANDOM_STARTS | UELU_TAKES_COMMAND})

}  // namespace
}  // namespace uelu::script
