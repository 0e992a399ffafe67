#include "tests/e2e/harness.hpp"

#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <uelu/abi/ext/wall_times.h>
#include <unistd.h>

#include <thread>

#include "host/store/results.hpp"
#include "sdk/base/digest.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/numbers.hpp"
#include "sdk/base/status.hpp"

namespace uelu::testing {
namespace {

namespace fs = std::filesystem;

std::string CellsOf(const Table& table) {
  std::string text;
  for (const std::string& column : table.columns) {
    if (column.ends_with("seconds")) continue;
    absl::StrAppend(&text, "  ", table.name, ".", column, ":");
    for (std::size_t row = 0; row < table.rows(); ++row) {
      absl::StrAppend(&text, " ",
                      table.At(row, column) ? FormatNumber(*table.At(row, column)) : "-");
    }
    text += "\n";
  }
  return text;
}

}  // namespace

Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

Invocation HostTest::HostInvocation(const Words& arguments) const {
  return {host,
          arguments,
          dir.path(),
          {{"UELU_DATA_DIR", dir / "data"},
           {"UELU_MIRROR", dir / "mirror"},
           {"UELU_PLUGIN_PATH", std::nullopt},
           {"CUDA_VISIBLE_DEVICES", ""}}};
}

ProgramOutput HostTest::Host(const Words& arguments) const {
  return OrThrow(RunProgram(HostInvocation(arguments), std::chrono::minutes(10)));
}

ProgramOutput HostTest::Shell(const std::string& script) const {
  Invocation shell = HostInvocation({"-ec", "PATH=$0:$PATH\n" + script, host.parent_path()});
  shell.program = "sh";
  return OrThrow(RunProgram(shell, std::chrono::minutes(10)));
}

ProgramOutput HostTest::SubmitToMockSlurm(const Words& arguments) const {
  dir.Write("sbatch", "#!/bin/sh\necho 7\n");
  dir.Write("squeue", "#!/bin/sh\n");
  return Shell("chmod +x sbatch squeue; PATH=$PWD:$PATH uelu-host " +
               ShellLine(arguments + Words{"--executor", "slurm"}));
}

Process HostTest::StartHost(const Words& arguments, const std::string& log) const {
  const int file = open((dir / log).c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  Process process = OrThrow(Process::Start(HostInvocation(arguments), {.out = file, .err = file}));
  close(file);
  return process;
}

void HostTest::WriteMadeUpShakespeare() const {
  std::string text;
  for (int line = 0; line < 1000; ++line)
    absl::StrAppend(&text, "To be ", line * 7919 % 1000, ", or not to be.\n\n");
  dir.Write("data/tinyshakespeare/input.txt", text);
}

std::string HostTest::Read(const fs::path& file) const { return ReadFile(dir / file).value_or(""); }

bool HostTest::Has(const fs::path& path) const { return fs::exists(dir / path); }

Words HostTest::Column(const std::string& file, const std::string& column, const std::string& key,
                       const std::string& value) const {
  const Words lines = Lines(Read(file));
  const Words header = absl::StrSplit(lines.at(0), ',');
  Words cells;
  for (std::size_t i = 1; i < lines.size(); ++i) {
    Words row(1);
    bool is_quoted = false;
    for (const char c : lines[i]) {
      is_quoted ^= c == '"';
      if (c == ',' && !is_quoted) {
        row.emplace_back();
      } else {
        row.back() += c;
      }
    }
    const auto at = [&](const std::string& name) {
      return row.at(std::ranges::find(header, name) - header.begin());
    };
    if (key.empty() || at(key) == value) cells.push_back(at(column));
  }
  return cells;
}

std::map<std::string, std::string> HostTest::Files(const fs::path& folder) const {
  std::map<std::string, std::string> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(dir / folder)) {
    if (entry.is_directory()) continue;
    const bool timed = entry.path().stem() == "run";
    files[entry.path().lexically_relative(dir / folder)] = timed ? "" : Sha256Of(Read(entry));
  }
  return files;
}

std::string HostTest::Metrics(const fs::path& root) const {
  std::string text;
  for (const ExperimentResults& experiment : OrThrow(host::ReadStudy(dir / root)).experiments) {
    for (const Arm& arm : experiment.arms) {
      for (const RunResult& run : arm.runs) {
        const Settings facts{run.facts};
        absl::StrAppend(&text, experiment.name, " ", arm.name, " ", run.seed, " status ",
                        run.status, " threads ", run.facts.empty() ? "" : facts.Text("threads"),
                        "\n");
        for (const Table& table : run.tables) {
          if (table.name != UELU_TABLE_WALL_TIMES) text += CellsOf(table);
        }
      }
    }
  }
  return text;
}

ToyTest::ToyTest() {
  host = BuildDir() / "tests/toy/bin/uelu-host";
  dir.Write("toy.toml", R"(seeds = [1, 2]
output_root = "out"
[experiments.first]
plugin = "toy"
aliases = ["one"]
settings.journal = "journal"
[activations.relu]
[activations.gelu]
)");
}

Words ToyTest::RunToy(const Words& more) {
  return Words{"run", "toy.toml", "--threads", "1"} + more;
}

std::string BowlProtocol() {
  return absl::StrCat("plugin_dirs = ['", (BuildDir() / "tests/toy/bowl").string(), R"(']
output_root = "out"
seeds = [1, 2, 3]
max_seeds = 12
reporters.paper.settings.figures = false
reporters.paper.settings.detect_rescaled = false # each of these lines is a rescaling of the others
[activations]
gelu.formula = "2 + z"
ahead.formula = "1 + 2 * z"
twin.formula = "2.001 + z"
close.formula = "2.035 + 0.5 * z"
[experiments.bowl]
tune.lr = [0.5, 1, 2, 4]
margin = 0.03
)");
}

bool Eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return true;
}

std::vector<int> ChildrenOf(int pid) {
  std::vector<int> children;
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc")) {
    int child = 0;
    if (!absl::SimpleAtoi(entry.path().filename().string(), &child)) continue;
    const Words stat = ProcessStat(child).value_or(Words());
    if (stat.size() > 1 && stat[1] == absl::StrCat(pid)) children.push_back(child);
  }
  return children;
}

bool IsAlive(int pid) {
  const Words stat = ProcessStat(pid).value_or(Words());
  return !stat.empty() && stat[0] != "Z";
}

Words Lines(const std::string& text) { return absl::StrSplit(text, '\n', absl::SkipEmpty()); }

}  // namespace uelu::testing
