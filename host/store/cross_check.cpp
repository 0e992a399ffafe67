#include "host/store/cross_check.hpp"

#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>

#include <algorithm>

#include "host/store/migrate.hpp"
#include "host/store/scan.hpp"
#include "host/study/layout.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/numbers.hpp"

namespace uelu::host {
namespace {

namespace fs = std::filesystem;

template <typename Visit>
void ForEachRecord(const fs::path& experiment_dir, const Visit& visit) {
  for (const auto& [arm, seed] : RunsIn(experiment_dir)) {
    const auto record = ReadRunRecord(RecordFile(RunDir(experiment_dir, arm, seed)));
    if (record.ok()) visit(*record);
  }
}

std::optional<double> LastStepOf(const RunRecord& record) {
  const RunResult& run = record.result;
  if (run.status != UELU_RUN_DONE) return std::nullopt;
  if (IsScriptOfRelease2(record.experiment))
    return LastStepInRelease2(run, record.experiment.schema);
  const auto fact = std::ranges::find(run.facts, UELU_FACT_LAST_STEP, &Value::name);
  double step = 0;
  if (fact == run.facts.end() || !absl::SimpleAtod(fact->text, &step)) return std::nullopt;
  return step;
}

}  // namespace

std::set<std::string> KnownInputs(const fs::path& experiment_dir) {
  const fs::path above = experiment_dir.parent_path().parent_path();
  const bool is_candidate = CandidateDir(above, experiment_dir.filename()) == experiment_dir &&
                            Exists(ExperimentFile(above));
  const fs::path whole = is_candidate ? above : experiment_dir;
  std::set<std::string> inputs;
  const auto add = [&](const RunRecord& record) {
    for (const auto& [name, digest] : record.script_files.left_alone) inputs.insert(name);
  };
  ForEachRecord(whole, add);
  for (const std::string& candidate : Subfolders(CandidateDir(whole, "")))
    ForEachRecord(CandidateDir(whole, candidate), add);
  return inputs;
}

void CrossCheck::Apply(RunRecord& record) {
  CheckLength(record);
  CheckEdits(record);
}

void CrossCheck::CheckLength(RunRecord& record) {
  const std::optional<double> step = LastStepOf(record);
  if (!step) return;
  if (!furthest_step_) {
    furthest_step_ = step;
    ForEachRecord(experiment_dir_, [&](const RunRecord& other) {
      furthest_step_ = std::max(furthest_step_, LastStepOf(other));
    });
  }
  if (step >= furthest_step_) return;
  if (IsScriptOfRelease2(record.experiment)) {
    record.result.facts.push_back(Value::Text(UELU_FACT_ENDED_EARLY, FormatNumber(*step)));
    return;
  }
  record.result.status = UELU_RUN_FAILED;
  record.result.message = absl::StrCat("it ended at step ", FormatNumber(*step),
                                       " with no final metrics, and other runs reach step ",
                                       FormatNumber(*furthest_step_),
                                       "; a script that stops early on purpose must print its "
                                       "metric on a line with no \"step\" or \"epoch\"");
}

void CrossCheck::CheckEdits(RunRecord& record) {
  FileUse& use = record.script_files;
  if (use.maybe_edited.empty()) return;
  if (!inputs_) inputs_ = KnownInputs(experiment_dir_);
  for (const std::string& name : *inputs_) {
    if (use.maybe_edited.erase(name) == 0) continue;
    // This makes the next attempt start afresh, as it does after any attempt that ran with an edit.
    use.rewritten.erase(name);
    use.began_changed.insert(name);
    if (!IsFinished(record.result.status)) continue;
    record.result.status = UELU_RUN_FAILED;
    record.result.message = name + " was edited while it ran";
  }
}

}  // namespace uelu::host
