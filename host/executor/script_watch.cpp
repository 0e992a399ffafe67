#include "host/executor/script_watch.hpp"

#include <absl/strings/str_split.h>

#include <algorithm>

#include "host/store/code.hpp"
#include "host/store/cross_check.hpp"
#include "host/study/layout.hpp"

namespace uelu::host {
namespace {

absl::Status EditedSincePlanned(const std::string& name) {
  return absl::FailedPreconditionError(
      name +
      " has been edited since the study was planned; put it back, or give the command again with "
      "--force or --results-unchanged. If the script writes it, write it under {folder}");
}

}  // namespace

absl::Status ScriptWatch::Begin(FileUse& use) {
  for (const auto& [name, file] : files_) stamps_[name] = StampOf(ScriptFilePath(spec_, name));
  use.began_changed = ChangedFiles();
  use.left_alone.clear();
  return RefuseKnownInputs(use.began_changed);
}

bool ScriptWatch::RanWithAnEdit(const FileUse& earlier) const {
  const std::set<std::string> changed = ChangedFiles();
  return std::ranges::any_of(earlier.began_changed, [&](const std::string& name) {
    return !changed.contains(name) && !earlier.rewritten.contains(name);
  });
}

void ScriptWatch::NoteRewrites(FileUse& use) const {
  for (const auto& [name, file] : files_) {
    if (StampOf(ScriptFilePath(spec_, name)) == stamps_.at(name)) continue;
    use.rewritten.insert(name);
    // Data that changes in one run after another is far more likely an output.
    if (ScriptFileDigest(spec_, name) != file.digest &&
        (file.is_code || !use.began_changed.contains(name)))
      use.maybe_edited.insert(name);
  }
}

absl::Status ScriptWatch::Finish(RunRecord& record) const {
  FileUse& use = record.script_files;
  std::set<std::string> changed = ChangedFiles();
  std::vector<Value>& facts = record.result.facts;
  if (const auto created = std::ranges::find(facts, UELU_FACT_CREATED_FILES, &Value::name);
      created != facts.end()) {
    // Edited code may name files that existed before, so those are not taken to be outputs.
    if (std::ranges::none_of(changed,
                             [&](const std::string& name) { return files_.at(name).is_code; }))
      use.created.merge(
          std::set<std::string>(absl::StrSplit(created->text, '\n', absl::SkipEmpty())));
    facts.erase(created);
  }
  if (!IsFinished(record.result.status)) return absl::OkStatus();

  // A run that diverged may have stopped before writing its outputs, so only a done one counts.
  for (const auto& [name, file] : files_) {
    if (record.result.status == UELU_RUN_DONE && !use.rewritten.contains(name))
      use.left_alone[name] = file.digest;
  }
  changed.insert(use.began_changed.begin(), use.began_changed.end());
  for (const std::string& name : changed) {
    if (use.left_alone.contains(name)) return EditedSincePlanned(name);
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

absl::Status ScriptWatch::RefuseKnownInputs(const std::set<std::string>& changed) const {
  if (changed.empty()) return absl::OkStatus();
  for (const std::string& name : KnownInputs(experiment_dir_)) {
    if (changed.contains(name)) return EditedSincePlanned(name);
  }
  return absl::OkStatus();
}

}  // namespace uelu::host
