#include "host/executor/slurm_queue.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <set>

#include "host/study/layout.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/process.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

// squeue hides some partitions by default, and takes filters from the user's SQUEUE_* variables.
absl::StatusOr<std::string> ListTasks(const std::vector<std::string>& sbatch_options) {
  Invocation squeue{"squeue", ClusterOption(sbatch_options)};
  squeue.arguments.insert(squeue.arguments.end(),
                          {"--all", "--noheader", "--array", "--format=%F %K"});
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    if (variable.starts_with("SQUEUE_"))
      squeue.environment[std::string(variable.substr(0, variable.find('=')))] = std::nullopt;
  }
  const absl::StatusOr<ProgramOutput> listed = RunProgram(squeue, std::chrono::seconds(60));
  if (listed.ok() && listed->exit.ok()) return listed->out;
  return Unavailable(
      "squeue failed, so runs that are still queued might be submitted twice; give the command "
      "again once it works: ",
      listed.ok() ? absl::StripAsciiWhitespace(listed->err) : listed.status().message());
}

}  // namespace

std::string CaseOf(const Trial& trial) {
  return absl::StrCat(") set -- ", ShellLine({trial.arm->name, absl::StrCat(trial.seed)}), " ;;");
}

std::string EndingOf(const Trial& trial, const std::filesystem::path& root) {
  return absl::StrCat(" ", ShellLine({root, trial.experiment->name}), " \"$@\"\n");
}

std::vector<std::string> ClusterOption(const std::vector<std::string>& sbatch_options) {
  const char* variable = std::getenv("SBATCH_CLUSTERS");
  std::string clusters = variable == nullptr ? "" : variable;
  for (const std::string& option : sbatch_options) {
    if (option.starts_with("--clusters=") || option.starts_with("--cluster="))
      clusters = option.substr(option.find('=') + 1);
    if (option.starts_with("-M")) clusters = absl::StripAsciiWhitespace(option.substr(2));
  }
  return clusters.empty() ? std::vector<std::string>() : std::vector{"--clusters=" + clusters};
}

absl::StatusOr<SlurmQueue> SlurmQueue::Read(const std::filesystem::path& root,
                                            const std::vector<std::string>& sbatch_options) {
  SlurmQueue queue;
  queue.root_ = root;
  if (!Exists(SlurmDir(root))) return queue;
  UELU_ASSIGN_OR_RETURN(const std::string listed, ListTasks(sbatch_options));
  std::map<std::string, std::set<std::string>> indices;
  for (const std::string_view line : absl::StrSplit(listed, '\n')) {
    const std::pair<std::string, std::string> task = absl::StrSplit(line, ' ');
    indices[task.first].insert("  " + task.second);
  }
  for (const auto& [id, waiting] : indices) {
    const std::string script = ReadFile(SlurmDir(root) / (id + ".sh")).value_or("");
    const std::size_t cases_end = script.find("\nesac\n");
    if (cases_end == std::string::npos) continue;
    queue.arrays_.push_back(id);
    for (const std::string_view line : absl::StrSplit(script, '\n')) {
      const std::string index(line.substr(0, line.find(')')));
      if (waiting.contains(index))
        queue.commands_.emplace(line.substr(index.size()), script.substr(cases_end + 1));
    }
  }
  return queue;
}

bool SlurmQueue::Has(const Trial& trial) const {
  const auto [first, last] = commands_.equal_range(CaseOf(trial));
  return std::any_of(first, last, [&](const auto& entry) {
    return entry.second.ends_with(EndingOf(trial, root_));
  });
}

}  // namespace uelu::host
