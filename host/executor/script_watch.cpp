#include "host/executor/script_watch.hpp"

#include <algorithm>

#include "host/store/code.hpp"
#include "host/store/scan.hpp"
#include "host/study/layout.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

absl::Status EditedSincePlanned(const std::string& name) {
  return absl::FailedPreconditionError(
      name +
      " has been edited since the study was planned; put it back, or give the command again with "
      "--force or --results-unchanged. If the script writes it, write it under {folder}");
}

}  // namespace

absl::Status ScriptWatch::Begin(RunRecord& record) {
  for (const auto& [name, file] : files_) stamps_[name] = StampOf(ScriptFilePath(spec_, name));
  record.began_changed = ChangedFiles();
  return RefuseKnownInputs(record.began_changed);
}

bool ScriptWatch::RanWithAnEdit(const RunRecord& earlier) const {
  const std::set<std::string> changed = ChangedFiles();
  return std::ranges::any_of(earlier.began_changed, [&](const std::string& name) {
    return !changed.contains(name) && !earlier.rewritten.contains(name);
  });
}

void ScriptWatch::NoteRewrites(RunRecord& record) const {
  for (const auto& [name, stamp] : stamps_) {
    if (StampOf(ScriptFilePath(spec_, name)) != stamp) record.rewritten.insert(name);
  }
}

absl::Status ScriptWatch::Finish(RunRecord& record) const {
  for (const auto& [name, file] : files_) {
    if (!record.rewritten.contains(name)) record.left_alone[name] = file.digest;
  }
  std::set<std::string> changed = ChangedFiles();
  changed.insert(record.began_changed.begin(), record.began_changed.end());
  for (const std::string& name : changed) {
    if (record.left_alone.contains(name)) return EditedSincePlanned(name);
  }
  return RefuseKnownInputs(changed);
}

std::set<std::string> ScriptWatch::ChangedFiles() const {
  std::set<std::string> changed;
  for (const auto& [name, file] : files_) {
    if (ScriptFileDigest(spec_, name) != file.digest) changed.insert(name);
  }
  return changed;
}

// Only a few earlier runs are asked, or a script with outputs would have each read all the others.
absl::Status ScriptWatch::RefuseKnownInputs(const std::set<std::string>& changed) const {
  constexpr int kMostAsked = 16;
  if (changed.empty()) return absl::OkStatus();
  absl::Status edit;
  int asked = 0;
  const auto settles_it = [&](const FoundRun& run) {
    if (!run.record || run.record->left_alone.empty()) return false;
    for (const std::string& name : changed) {
      if (run.record->left_alone.contains(name)) edit = EditedSincePlanned(name);
    }
    return !edit.ok() || ++asked == kMostAsked;
  };
  UELU_RETURN_IF_ERROR(FindRun(experiment_dir_, settles_it).status());
  return edit;
}

}  // namespace uelu::host
