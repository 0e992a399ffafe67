#include "host/plan/prepare.hpp"

#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "host/store/code.hpp"
#include "host/worker/worker.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {

namespace {

void KeepMetricsThatExist(const Dataset& dataset, Schema& schema) {
  const auto needs_test_split = [](const Metric& metric) {
    return metric.Is(UELU_METRIC_NEEDS_TEST_SPLIT);
  };
  if ((dataset.flags & UELU_DATASET_HAS_TEST_SPLIT) == 0)
    std::erase_if(schema.final_metrics, needs_test_split);
  bool decided = false;
  for (Metric& metric : schema.final_metrics) {
    if (decided) metric.flags &= ~UELU_METRIC_PRIMARY;
    decided = decided || (metric.Is(UELU_METRIC_PRIMARY) && needs_test_split(metric));
  }
}

ScriptFiles ScriptFilesOf(const Settings& facts, const ExperimentSpec& spec) {
  ScriptFiles files;
  for (const auto& [fact, is_code] :
       {std::pair{UELU_FACT_CODE_FILES, true}, {UELU_FACT_INPUT_FILES, false}}) {
    if (!spec.RunsCommand() || facts.Find(fact) == nullptr) continue;
    const std::vector<std::string> names =
        absl::StrSplit(facts.Text(fact), '\n', absl::SkipEmpty());
    for (const std::string& name : names) files[name] = {ScriptFileDigest(spec, name), is_code};
  }
  return files;
}

absl::Status PrepareOne(Request request, PlannedExperiment& experiment) {
  ExperimentSpec& spec = experiment.spec;
  request.settings = spec.settings;
  UELU_ASSIGN_OR_RETURN(
      const Reply reply,
      CallAndWait({CallKind::kPrepare, experiment.library, spec.plugin, request}, spec.name));
  const auto fault = [&](std::string_view what) {
    return absl::InternalError(
        absl::StrCat(experiment.library.string(), ": the experiment \"", spec.plugin, "\" ", what));
  };
  if (reply.dataset.fingerprint.empty()) return fault("gave its data no fingerprint");
  for (const Value& value : reply.replaced.values) {
    const Value* old = spec.settings.Find(value.name);
    if (old == nullptr || old->type != value.type) {
      return fault("replaced \"" + value.name + "\", which it did not declare with that type");
    }
    spec.settings.Set(value);
  }
  if (const Value* device = reply.facts.Find("device")) experiment.device = device->text;
  const Value* gpus = reply.facts.Find("gpus");
  if (gpus == nullptr || !absl::SimpleAtoi(gpus->text, &experiment.gpus)) experiment.gpus = 0;
  spec.dataset = reply.dataset;
  spec.dry_run = request.dry_run;
  KeepMetricsThatExist(spec.dataset, spec.schema);
  experiment.code = {{LibraryHash(experiment.library), LibraryHash("/proc/self/exe")},
                     ScriptFilesOf(reply.facts, spec),
                     spec.dataset};
  return absl::OkStatus();
}

absl::Status PrepareCandidates(const Request& request, PlannedExperiment& experiment) {
  // No run has the experiment's own values of the tuned settings, so they need not be valid.
  const ExperimentSpec& first = experiment.candidates.front().spec;
  for (PlannedExperiment& candidate : experiment.candidates) {
    UELU_RETURN_IF_ERROR(PrepareOne(request, candidate));
    if (candidate.spec.dataset.fingerprint == first.dataset.fingerprint) continue;
    return absl::InvalidArgumentError(absl::StrCat(
        candidate.spec.name, " and ", first.name,
        " have different data, so their scores cannot be compared; sweep that setting instead"));
  }
  ExperimentSpec& spec = experiment.spec;
  for (const Value& value : first.settings.values) {
    if (!experiment.Tunes(value.name)) spec.settings.Set(value);
  }
  spec.dataset = first.dataset;
  spec.dry_run = first.dry_run;
  spec.schema = first.schema;
  experiment.device = experiment.candidates.front().device;
  experiment.code = experiment.candidates.front().code;
  // A file that a tuned setting names is its candidate's alone.
  for (const PlannedExperiment& candidate : experiment.candidates) {
    std::erase_if(experiment.code->script_files, [&](const auto& file) {
      return !candidate.code->script_files.contains(file.first);
    });
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Prepare(const Request& request, PlannedExperiment& experiment) {
  UELU_RETURN_IF_ERROR(experiment.candidates.empty() ? PrepareOne(request, experiment)
                                                     : PrepareCandidates(request, experiment));
  ExperimentSpec& spec = experiment.spec;
  if (experiment.after_title && !spec.dataset.title.empty())
    spec.label = spec.dataset.title + *experiment.after_title;
  return absl::OkStatus();
}

}  // namespace uelu::host
