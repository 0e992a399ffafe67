#include "host/plan/code_check.hpp"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <algorithm>

#include "host/store/code.hpp"
#include "host/store/kept_files.hpp"
#include "host/study/installation.hpp"
#include "host/study/layout.hpp"
#include "sdk/base/digest.hpp"

namespace uelu::host {
namespace {

// Release 2 kept one digest of the files that the command names, and listed them in the data's
// description.
bool HasFilesOfRelease2(const Dataset& recorded, const ExperimentSpec& spec) {
  std::string_view names = recorded.description;
  if (!absl::ConsumePrefix(&names, "the script ")) return true;
  Sha256 digest;
  for (const std::string_view name : absl::StrSplit(names, ", "))
    digest.Add(ScriptFileDigest(spec, std::string(name)));
  return digest.Finish() == recorded.fingerprint;
}

}  // namespace

void CodeCheck::KeepFingerprint(const std::optional<ExperimentRecord>& recorded,
                                PlannedExperiment& experiment) {
  if (!experiment.code) return;
  const PreparedCode& code = *experiment.code;
  ExperimentSpec& spec = experiment.spec;
  spec.builds = {code.build};
  spec.script_files = code.script_files;
  spec.dataset =
      recorded && !code.script_files.empty() ? recorded->experiment.dataset : code.dataset;
}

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
  if (std::error_code ignored; record.experiment.IsScriptOfRelease2())
    first_result_ =
        std::min(first_result_, std::filesystem::last_write_time(RecordFile(run.folder), ignored));
}

void CodeCheck::Add(const CodeCheck& other) {
  any_begun_ = any_begun_ || other.any_begun_;
  any_killed_ = any_killed_ || other.any_killed_;
  any_work_kept_ = any_work_kept_ || other.any_work_kept_;
  libraries_.insert(other.libraries_.begin(), other.libraries_.end());
  any_unfinished_ = any_unfinished_ || other.any_unfinished_;
  first_result_ = std::min(first_result_, other.first_result_);
  inputs_.insert(other.inputs_.begin(), other.inputs_.end());
  created_.insert(other.created_.begin(), other.created_.end());
  outputs_.insert(other.outputs_.begin(), other.outputs_.end());
  rewritten_.insert(other.rewritten_.begin(), other.rewritten_.end());
}

std::string CodeCheck::Settle(const std::optional<ExperimentRecord>& recorded,
                              bool results_unchanged, PlannedExperiment& experiment) const {
  if (!experiment.code) return "";
  if (!any_begun_) {
    KeepFingerprint(std::nullopt, experiment);
    return "";
  }
  const bool builds_agree = JoinAllBuilds(recorded ? &recorded->experiment : nullptr, experiment);
  ScriptFiles& files = experiment.spec.script_files;
  // A changed file keeps its first digest, so each later run must show again that it is an output.
  if (recorded && !results_unchanged) {
    for (const auto& [name, file] : recorded->experiment.script_files) files[name] = file;
  }
  for (const std::string& name : created_) files.erase(name);
  if (results_unchanged) return "";
  if (!builds_agree) return experiment.library.string() + " has been rebuilt";
  return recorded ? EditedFiles(recorded->experiment, experiment) : "";
}

bool CodeCheck::JoinAllBuilds(const ExperimentSpec* recorded, PlannedExperiment& experiment) const {
  if (!any_work_kept_) return true;
  std::error_code ignored;
  const bool is_shipped =
      std::filesystem::equivalent(experiment.library.parent_path(), ShippedPluginDir(), ignored);
  std::vector<PluginBuild>& builds = experiment.spec.builds;
  builds = recorded == nullptr ? std::vector<PluginBuild>() : recorded->builds;
  bool agree = JoinBuilds({experiment.code->build}, is_shipped, builds);
  for (const std::string& hash : libraries_) {
    if (HasLibrary(builds, hash)) continue;
    const PluginBuild of_runs{.library = hash};
    agree = JoinBuilds({of_runs}, is_shipped, builds) && agree;
  }
  return agree;
}

std::string CodeCheck::EditedFiles(const ExperimentSpec& recorded,
                                   const PlannedExperiment& experiment) const {
  const ScriptFiles& now = experiment.code->script_files;
  if (recorded.IsScriptOfRelease2()) {
    return HasFilesOfRelease2(recorded.dataset, experiment.spec)
               ? NewerThanTheRuns(recorded, experiment)
               : recorded.dataset.description + " has been edited";
  }
  for (const auto& [name, file] : now) {
    // An unfinished run has not said what it created.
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

// Release 2 kept no digest of the code that the command does not name.
std::string CodeCheck::NewerThanTheRuns(const ExperimentSpec& recorded,
                                        const PlannedExperiment& experiment) const {
  for (const auto& [name, file] : experiment.code->script_files) {
    std::error_code ignored;
    if (file.is_code && !absl::StrContains(recorded.dataset.description, name) &&
        std::filesystem::last_write_time(ScriptFilePath(experiment.spec, name), ignored) >
            first_result_)
      return name + " is newer than the runs, so it may have been edited";
  }
  return "";
}

// Whether the user changed the file, and not the script. A script writes its outputs in every run,
// and a user edits a file during a few at most. If no finished run has shown which it is, code
// counts as edited, and so does data, unless an unfinished run may have written it.
bool CodeCheck::IsEdit(const std::string& name, const ScriptFile& file) const {
  if (created_.contains(name)) return false;
  if (inputs_.contains(name)) return true;
  if (outputs_.contains(name)) return false;
  return file.is_code || !(rewritten_.contains(name) || any_killed_);
}

}  // namespace uelu::host
