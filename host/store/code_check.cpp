// Whether an experiment's code is still what its earlier runs had.

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <system_error>

#include "host/store/code.hpp"
#include "host/store/migrate.hpp"
#include "host/store/scan.hpp"
#include "host/study/layout.hpp"
#include "sdk/base/installation.hpp"

namespace uelu::host {
void CodeCheck::Add(const FoundRun& run) {
  if (!run.record) return;
  const RunRecord& record = *run.record;
  any_begun_ = true;
  any_killed_ = any_killed_ || record.result.status == UELU_RUN_RUNNING;
  if (IsFinished(run.status) || run.status == UELU_RUN_RUNNING ||
      !PluginsFiles(run.folder).empty()) {
    any_work_kept_ = true;
    libraries_.merge(LibraryHashesOf(record.result));
  }
  const FileUse& use = record.script_files;
  for (const auto& [name, digest] : use.left_alone) inputs_.insert(name);
  rewritten_.insert(use.rewritten.begin(), use.rewritten.end());
  created_.insert(use.created.begin(), use.created.end());
  any_unfinished_ = any_unfinished_ || !IsFinished(run.status);
  if (!IsFinished(run.status)) return;
  outputs_.insert(use.rewritten.begin(), use.rewritten.end());
  if (std::error_code ignored; IsScriptOfRelease2(record.experiment))
    first_result_ =
        std::min(first_result_, std::filesystem::last_write_time(RecordFile(run.folder), ignored));
}

std::string CodeCheck::Join(const ExperimentSpec* recorded, bool results_unchanged,
                            ExperimentSpec& spec) const {
  if (!any_begun_) return "";
  const bool compares = recorded != nullptr && !results_unchanged;
  std::string edits = compares ? EditedFiles(*recorded, spec) : "";
  // A changed file keeps its first digest, so each later run must show again that the file is an
  // output.
  if (compares) {
    for (const auto& [name, file] : recorded->script_files) spec.script_files[name] = file;
  }
  for (const std::string& name : created_) spec.script_files.erase(name);
  if (JoinAllBuilds(recorded, spec) || results_unchanged) return edits;
  return spec.setup.library.string() + " has been rebuilt";
}

bool CodeCheck::JoinAllBuilds(const ExperimentSpec* recorded, ExperimentSpec& spec) const {
  if (!any_work_kept_) return true;
  std::error_code ignored;
  const bool is_shipped =
      std::filesystem::equivalent(spec.setup.library.parent_path(), ShippedPluginDir(), ignored);
  const std::vector<PluginBuild> present = std::exchange(
      spec.builds, recorded == nullptr ? std::vector<PluginBuild>() : recorded->builds);
  bool agree = JoinBuilds(present, is_shipped, spec.builds);
  for (const std::string& hash : libraries_) {
    if (HasLibrary(spec.builds, hash)) continue;
    const PluginBuild of_runs{.library = hash};
    agree = JoinBuilds({of_runs}, is_shipped, spec.builds) && agree;
  }
  return agree;
}

std::string CodeCheck::EditedFiles(const ExperimentSpec& recorded,
                                   const ExperimentSpec& prepared) const {
  if (IsScriptOfRelease2(recorded)) return EditSinceRelease2(recorded, prepared, first_result_);
  const ScriptFiles& now = prepared.script_files;
  for (const auto& [name, file] : now) {
    // An unfinished run may have created the file, and has not yet listed those that it created.
    if (file.is_code && !recorded.script_files.contains(name) && !created_.contains(name) &&
        !any_unfinished_)
      return name + " has been added";
  }
  std::vector<std::string> edited;
  for (const auto& [name, file] : recorded.script_files) {
    const bool is_same = now.contains(name) && now.at(name).digest == file.digest;
    if (!is_same && IsEdit(name, file)) edited.push_back(name);
  }
  if (edited.empty()) return "";
  return absl::StrCat(absl::StrJoin(edited, ", "), edited.size() == 1 ? " has" : " have",
                      " been edited");
}

// Whether it was the user who changed the file, rather than the script. A script writes its outputs
// in every run, while a user edits a file during a few runs at most. If no finished run settles it,
// changed code counts as edited. So does changed data, unless an unfinished run may have written
// it.
bool CodeCheck::IsEdit(const std::string& name, const ScriptFile& file) const {
  if (created_.contains(name)) return false;
  if (inputs_.contains(name)) return true;
  if (outputs_.contains(name)) return false;
  return file.is_code || !(rewritten_.contains(name) || any_killed_);
}

}  // namespace uelu::host
