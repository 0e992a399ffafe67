// The experiment that runs a user's own training program. docs/own-model.md has the contract.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <uelu/experiment.hpp>

#include "plugins/experiments/script/metric_lines.hpp"
#include "sdk/base/digest.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/process.hpp"
#include "sdk/base/status.hpp"
#include "sdk/formula/json.hpp"
#include "sdk/formula/pytorch_source.hpp"

namespace uelu::script {
namespace {

namespace fs = std::filesystem;
using std::chrono_literals::operator""ms;

std::vector<std::string> CommandOf(const Request& request) {
  return absl::StrSplit(request.settings.Text("command"), '\n');
}

fs::path ProgramOf(const Request& request) {
  const std::string name = CommandOf(request).front();
  return name.find('/') == std::string::npos ? FindProgram(name)
                                             : request.settings.Path("directory") / fs::path(name);
}

Json JsonOf(const Value& value) {
  if (value.type == UELU_TYPE_BOOL) return value.integer != 0;
  if (value.type == UELU_TYPE_INTEGER) return value.integer;
  return value.type == UELU_TYPE_NUMBER ? Json(value.number) : Json(value.text);
}

// The command, with each setting in place of its name in braces.
std::vector<std::string> FilledCommand(
    const Request& request, std::vector<std::pair<std::string, std::string>> blanks = {}) {
  for (const Value& value : request.settings.values) {
    if (value.name == "command" || value.name == "directory") continue;
    blanks.emplace_back("{" + value.name + "}",
                        JsonOf(value).is_string() ? value.text : JsonOf(value).dump());
  }
  std::vector<std::string> words = CommandOf(request);
  for (std::string& word : std::span(words).subspan(1)) word = absl::StrReplaceAll(word, blanks);
  return words;
}

// The files that the command names stand for the data, so runs of an edited script are not pooled.
// An interpreter, and what has an absolute path, belongs to the machine.
Dataset Describe(const Request& request) {
  constexpr std::size_t kLargestHashed = 16 << 20;
  Sha256 digest;
  std::vector<std::string> names;
  for (const std::string& argument : FilledCommand(request)) {
    const std::string word =
        argument.starts_with('-') ? argument.substr(argument.find('=') + 1) : argument;
    const fs::path file = request.settings.Path("directory") / fs::path(word);
    std::error_code ignored;
    if (fs::path(word).is_absolute() || !fs::is_regular_file(file, ignored)) continue;
    const absl::StatusOr<std::string> content = ReadFile(file, kLargestHashed);
    if (!content.ok() || content->starts_with("\177ELF")) continue;
    digest.Add(Sha256Of(absl::StrReplaceAll(*content, {{"\r\n", "\n"}})));
    names.push_back(word);
  }
  return {digest.Finish(),
          names.empty() ? "whatever the script reads" : "the script " + absl::StrJoin(names, ", ")};
}

Dataset Prepare(const Request& request, const Host& /*host*/) {
  // A cluster's login node need not have the compute nodes' programs.
  if (!request.device.empty() && access(ProgramOf(request).c_str(), X_OK) != 0) {
    throw BadInput(absl::StrCat(
        "the command's program \"", CommandOf(request).front(),
        "\" is not in PATH, or is not executable; give each argument as an item of its own"));
  }
  return Describe(request);
}

Invocation InvocationOf(const Request& request) {
  Json settings = Json::object();
  for (const Value& value : request.settings.values) {
    if (value.name != "command" && value.name != "directory") settings[value.name] = JsonOf(value);
  }
  const std::vector<std::string> words =
      FilledCommand(request, {{"{seed}", absl::StrCat(request.seed)}, {"{folder}", request.path}});
  Invocation script{.program = ProgramOf(request),
                    .arguments = {words.begin() + 1, words.end()},
                    .directory = request.settings.Path("directory"),
                    .own_group = true};

  const char* modules = std::getenv("PYTHONPATH");
  script.environment = {
      {"UELU_SEED", absl::StrCat(request.seed)},
      {"UELU_SETTINGS", settings.dump(-1, ' ', false, Json::error_handler_t::replace)},
      {"UELU_FOLDER", request.path},
      {"UELU_DEVICE", request.device},
      {"UELU_DATA_DIR", request.data_dir},
      {"UELU_DRY_RUN", request.dry_run ? "1" : "0"},
      {"OMP_NUM_THREADS", absl::StrCat(request.threads)},
      {"PYTHONPATH", modules == nullptr ? request.path : absl::StrCat(request.path, ":", modules)},
      {"PYTHONUNBUFFERED", "1"}};
  return script;
}

// What is waiting there, after a moment at most. Empty once every writer has gone.
std::optional<std::string> ReadSome(int pipe) {
  pollfd waiting{pipe, POLLIN, 0};
  if (poll(&waiting, 1, /*timeout=*/100) <= 0) return "";
  std::array<char, 1 << 14> block;
  const ssize_t count = read(pipe, block.data(), block.size());
  if (count == 0) return std::nullopt;
  return std::string(block.data(), std::max<ssize_t>(count, 0));
}

// The last line of the run's log, which is where Python names its exception.
std::string LastWords(const Request& request) {
  const std::string log = ReadFile(fs::path(request.path) / "run.log").value_or("");
  const std::vector<std::string> lines = absl::StrSplit(log, '\n', absl::SkipWhitespace());
  return lines.empty() ? "" : ": " + lines.back();
}

void Run(const Request& request, const Host& host) {
  const fs::path folder = request.path;
  const std::string fingerprint = Describe(request).fingerprint;
  host.RecordFact("dataset_fingerprint", fingerprint);
  if (host.ShouldStop()) throw Interrupted();
  OrThrow(WriteFile(folder / "uelu_activation.py", formula::PyTorchSource({request.formula})));

  std::array<int, 2> pipe{};
  if (pipe2(pipe.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category());
  Process process =
      OrThrow(Process::Start(InvocationOf(request), {.out = pipe[1], .err = STDERR_FILENO}));
  close(pipe[1]);
  MetricLines lines(folder / "resume-curve.jsonl", host);
  bool stopped = false;
  // What the script started may keep the pipe open, so its own end is what counts. After a stop,
  // those processes get time to save too.
  for (std::optional<Exit> exit; true; exit = process.WaitFor(0ms)) {
    if (host.ShouldStop() && !std::exchange(stopped, true)) process.Signal(SIGTERM);
    const std::optional<std::string> output = ReadSome(pipe[0]);
    lines.Add(output.value_or(""));
    if (exit && (!output || (output->empty() && !stopped))) break;
    if (!output) process.WaitFor(100ms);
  }
  if (stopped) throw Interrupted();
  if (const Exit exit = process.Wait(); !exit.ok())
    throw std::runtime_error(absl::StrCat("the script ", exit.Describe(), LastWords(request)));
  if (const Dataset after = Describe(request); after.fingerprint != fingerprint) {
    host.Notice(absl::StrCat("warning: a file of ", after.description,
                             " changed during the run, so later runs will not be comparable. "
                             "If it is an output, name it as {folder}/NAME"));
  }
  lines.Finish();
}

UELU_EXPERIMENT(script, {.help = "Your own training program, which the protocol describes",
                         .schema = {"step", "Step", "step_metrics.csv", {}, {}},
                         .prepare = Prepare,
                         .run = Run,
                         .takes = UELU_TAKES_GATES | UELU_TAKES_REDUCTIONS |
                                  UELU_TAKES_RANDOM_STARTS | UELU_TAKES_COMMAND})

}  // namespace
}  // namespace uelu::script
