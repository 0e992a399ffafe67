#include "host/plan/prepare.hpp"

#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <uelu/abi/ext/pretrained.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "host/store/code.hpp"
#include "host/study/gains.hpp"
#include "host/study/setting_text.hpp"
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
  if ((dataset.flags & UELU_DATASET_PRETRAINED) == 0) {
    std::erase_if(schema.final_metrics,
                  [](const Metric& metric) { return metric.Is(UELU_METRIC_NEEDS_PRETRAINED); });
  }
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

// Completes `spec`, and returns the facts that the plugin recorded.
absl::StatusOr<Settings> PrepareOne(Request request, ExperimentSpec& spec) {
  request.settings = SettingsForPlugin(spec);
  request.dry_run = spec.dry_run;
  UELU_ASSIGN_OR_RETURN(
      const Reply reply,
      CallAndWait({CallKind::kPrepare, spec.setup.library, spec.plugin, request}, spec.name));
  const auto fault = [&](std::string_view what) {
    return absl::InternalError(
        absl::StrCat(spec.setup.library.string(), ": the experiment \"", spec.plugin, "\" ", what));
  };
  if (reply.dataset.fingerprint.empty()) return fault("gave its data no fingerprint");
  for (const Value& value : reply.replaced.values) {
    const Value* old = spec.settings.Find(value.name);
    if (old == nullptr || old->type != value.type) {
      return fault("replaced \"" + value.name + "\", which it did not declare with that type");
    }
    spec.settings.Set(value);
  }
  spec.dataset = reply.dataset;
  KeepMetricsThatExist(spec.dataset, spec.schema);
  spec.builds = {{LibraryHash(spec.setup.library), LibraryHash("/proc/self/exe")}};
  spec.script_files = ScriptFilesOf(reply.facts, spec);
  spec.setup.data_dir = request.data_dir;
  return reply.facts;
}

// The `prepared` candidate, but with the name and gains of another that differs only in those.
ExperimentSpec WithGainsOf(const ExperimentSpec& other, ExperimentSpec prepared) {
  prepared.name = other.name;
  for (const Value& value : other.settings.values) {
    if (IsGainSetting(value.name)) prepared.settings.Set(value);
  }
  return prepared;
}

// No run uses the experiment's own values of the tuned settings, so those need not be valid. Only
// the candidates are prepared, and the experiment then takes what they have in common.
absl::StatusOr<Settings> PrepareCandidates(const Request& request, PlannedExperiment& experiment) {
  const ExperimentSpec& first = experiment.candidates.front();
  Settings facts;
  std::map<std::string, const ExperimentSpec*> by_plugins_settings;
  for (ExperimentSpec& candidate : experiment.candidates) {
    const auto [twin, is_new] =
        by_plugins_settings.emplace(FormatValues(SettingsForPlugin(candidate).values), &candidate);
    if (!is_new) {
      candidate = WithGainsOf(candidate, *twin->second);
      continue;
    }
    UELU_ASSIGN_OR_RETURN(facts, PrepareOne(request, candidate));
    if (candidate.dataset.fingerprint == first.dataset.fingerprint) continue;
    return Invalid(
        candidate.name, " and ", first.name,
        " have different data, so their scores cannot be compared; sweep that setting instead");
  }
  ExperimentSpec& spec = experiment.spec;
  for (const Value& value : first.settings.values) {
    if (!experiment.Tunes(value.name)) spec.settings.Set(value);
  }
  spec.dataset = first.dataset;
  spec.schema = first.schema;
  spec.builds = first.builds;
  spec.setup = first.setup;
  spec.script_files = first.script_files;
  // A file that a tuned setting names belongs to that candidate alone.
  for (const ExperimentSpec& candidate : experiment.candidates) {
    std::erase_if(spec.script_files,
                  [&](const auto& file) { return !candidate.script_files.contains(file.first); });
  }
  return facts;
}

// Has the plugin check each arm's own settings, and cap them in a dry run. A plugin need not
// declare which settings change its data, so that is found out here too.
absl::Status PrepareOwnSettings(const Request& request, PlannedExperiment& experiment) {
  const ExperimentSpec& shared =
      experiment.candidates.empty() ? experiment.spec : experiment.candidates.front();
  std::map<std::string, Settings> prepared;
  for (ArmSpec& arm : experiment.arms) {
    if (arm.settings.values.empty()) continue;
    const auto [own, is_new] = prepared.emplace(FormatValues(arm.settings.values), arm.settings);
    if (is_new) {
      ExperimentSpec spec = WithOwnSettings(shared, arm.settings);
      spec.name = absl::StrCat(experiment.spec.name, " ", arm.name);
      UELU_RETURN_IF_ERROR(PrepareOne(request, spec).status());
      if (spec.dataset.fingerprint != shared.dataset.fingerprint ||
          spec.dataset.flags != shared.dataset.flags ||
          !std::ranges::equal(std::views::keys(spec.script_files),
                              std::views::keys(shared.script_files))) {
        return Invalid(
            spec.name, " reads other data or files with ", own->first,
            ", so the arms could not be compared; sweep that in the experiment's settings instead");
      }
      for (Value& value : own->second.values) {
        const Value& used = *spec.settings.Find(value.name);
        if (used != value && !spec.dry_run && (spec.dataset.flags & UELU_DATASET_PRETRAINED) != 0)
          return Invalid(spec.name, " cannot have its own ", value.name,
                         ", since the pretrained model decides that");
        value = used;
      }
    }
    arm.settings = own->second;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Prepared> Prepare(const Request& request, const PlannedExperiment& planned) {
  Prepared prepared{planned};
  if (planned.as_recorded) return prepared;
  ExperimentSpec& spec = prepared.experiment.spec;
  UELU_ASSIGN_OR_RETURN(const Settings facts,
                        planned.candidates.empty()
                            ? PrepareOne(request, spec)
                            : PrepareCandidates(request, prepared.experiment));
  UELU_RETURN_IF_ERROR(PrepareOwnSettings(request, prepared.experiment));
  for (ExperimentSpec& rung : prepared.experiment.race_rungs) {
    const auto number = &rung - prepared.experiment.race_rungs.data() + 1;
    UELU_RETURN_IF_ERROR(
        At(absl::StrCat("rung ", number, " of the race"), PrepareOne(request, rung).status()));
  }
  if (planned.after_title && !spec.dataset.title.empty())
    spec.label = spec.dataset.title + *planned.after_title;
  if (const Value* device = facts.Find("device")) prepared.device = device->text;
  if (const Value* gpus = facts.Find("usable_gpus")) {
    for (const std::string_view gpu : absl::StrSplit(gpus->text, ',')) {
      if (std::size_t index = 0; absl::SimpleAtoi(gpu, &index)) prepared.gpus.push_back(index);
    }
  }
  return prepared;
}

}  // namespace uelu::host
