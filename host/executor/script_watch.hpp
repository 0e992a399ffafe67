// Watching a script's files during one attempt, to tell the user's edits from the script's outputs.
//
// A file that differs from the plan is an output only if every run writes it again.
#ifndef UELU_HOST_EXECUTOR_SCRIPT_WATCH_HPP_
#define UELU_HOST_EXECUTOR_SCRIPT_WATCH_HPP_

#include <absl/status/status.h>

#include <filesystem>
#include <map>
#include <set>
#include <string>

#include "host/store/record.hpp"

namespace uelu::host {

class ScriptWatch {
 public:
  ScriptWatch(const ExperimentSpec& spec, std::filesystem::path experiment_dir)
      : spec_(spec), experiment_dir_(std::move(experiment_dir)), files_(spec.script_files) {}

  // Also watches these files, which the arm's tuned settings name.
  void AddFiles(const ScriptFiles& files) { files_.insert(files.begin(), files.end()); }

  // Call this as the attempt begins. Fails if a known input has changed: a file that an earlier
  // finished run did not write.
  absl::Status Begin(FileUse& use);
  // Whether an earlier attempt began with an edit that has since been undone.
  bool RanWithAnEdit(const FileUse& earlier) const;

  // Notes in `use` the files that have been written since the attempt began.
  void NoteRewrites(FileUse& use) const;
  // Call this once the attempt is over. Fails if the run finished but may have read an edited file.
  absl::Status Finish(RunRecord& record) const;

 private:
  std::set<std::string> ChangedFiles() const;
  absl::Status RefuseKnownInputs(const std::set<std::string>& changed) const;

  const ExperimentSpec& spec_;
  std::filesystem::path experiment_dir_;
  ScriptFiles files_;
  std::map<std::string, std::string> stamps_;  // as the attempt began
};

}  // namespace uelu::host

#endif  // UELU_HOST_EXECUTOR_SCRIPT_WATCH_HPP_
