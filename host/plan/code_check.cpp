#include "host/plan/code_check.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <algorithm>

#include "host/store/code.hpp"
#include "host/store/kept_files.hpp"
#include "host/study/installation.hpp"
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
  for (const auto& [name, digest] : record.left_alone) left_alone_.insert(name);
  rewritten_.insert(record.rewritten.begin(), record.rewritten.end());
  if (IsFinished(run.status)) outputs_.insert(record.rewritten.begin(), record.rewritten.end());
}

void CodeCheck::Add(const CodeCheck& other) {
  any_begun_ = any_begun_ || other.any_begun_;
  any_killed_ = any_killed_ || other.any_killed_;
  any_work_kept_ = any_work_kept_ || other.any_work_kept_;
  libraries_.insert(other.libraries_.begin(), other.libraries_.end());
  left_alone_.insert(other.left_alone_.begin(), other.left_alone_.end());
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
  if (results_unchanged) return "";
  if (!builds_agree) return experiment.library.string() + " has been rebuilt";
  if (!recorded) return "";
  // Release 2 recorded no builds, and no files.
  for (auto& [name, file] : experiment.spec.script_files)
    file.came_later = !recorded->experiment.builds.empty();
  // A changed file keeps its first digest, so each later run must show again that it is an output.
  for (const auto& [name, file] : recorded->experiment.script_files)
    experiment.spec.script_files[name] = file;
  return EditedFiles(recorded->experiment, experiment);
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
  if (recorded.script_files.empty() && !now.empty() &&
      !HasFilesOfRelease2(recorded.dataset, experiment.spec))
    return recorded.dataset.description + " has been edited";
  std::vector<std::string> edited;
  for (const auto& [name, file] : recorded.script_files) {
    const bool is_same = now.contains(name) && now.at(name).digest == file.digest;
    if (!is_same && IsEdit(name, file)) edited.push_back(name);
  }
  if (edited.empty()) return "";
  return absl::StrCat(absl::StrJoin(edited, ", "), edited.size() == 1 ? " has" : " have",
                      " been edited");
}

// A script writes its outputs in every run, and a user edits a file during one run at most.
bool CodeCheck::IsEdit(const std::string& name, const ScriptFile& file) const {
  if (left_alone_.contains(name)) return true;
  if (outputs_.contains(name) || file.came_later) return false;
  return file.is_code || !(rewritten_.contains(name) || any_killed_);
}

}  // namespace uelu::host
