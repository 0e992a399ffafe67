#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <uelu/abi/ext/cpu_wait.h>

#include <algorithm>
#include <array>
#include <map>

#include "plugins/reporters/analysis/leaders.hpp"
#include "plugins/reporters/analysis/wording.hpp"
#include "plugins/reporters/tables/grid.hpp"
#include "sdk/formula/graph/check.hpp"
#include "sdk/formula/graph/roles.hpp"
#include "sdk/statistics/outcome.hpp"

namespace uelu::reporters {
namespace {

Grid TextGrid(std::string caption, std::initializer_list<const char*> headings) {
  Grid grid{std::move(caption)};
  for (const char* heading : headings) grid.columns.push_back({heading, false});
  return grid;
}

void AddRow(Grid& grid, std::initializer_list<std::string> texts) {
  auto column = grid.columns.begin();
  for (const std::string& text : texts) column++->cells.push_back({text});
}

Grid Data(const ExperimentReport& experiment) {
  const Dataset& dataset = experiment.results->dataset;
  Grid grid = TextGrid("Data", {"Description", "Fingerprint"});
  AddRow(grid,
         {dataset.description, dataset.fingerprint.empty() ? "not recorded" : dataset.fingerprint});
  if (!experiment.caveat.empty()) grid.notes.push_back("Note: " + experiment.caveat + ".");
  return grid;
}

void DescribeParameter(std::string* text, const Parameter& parameter) {
  absl::StrAppend(text, parameter.name, " = ", ShortNumber(parameter.value));
  if (parameter.kind == UELU_PARAMETER_SCHEDULED && parameter.schedule != UELU_SCHEDULE_CONSTANT) {
    absl::StrAppend(text, " to ", ShortNumber(parameter.end_value),
                    parameter.schedule == UELU_SCHEDULE_COSINE ? " (cosine)" : " (linear)");
  }
  if (parameter.kind != UELU_PARAMETER_TRAINABLE) return;
  constexpr std::array kScopes = {"model", "layer", "channel"};
  absl::StrAppend(text, " (learned per ",
                  parameter.scope < kScopes.size() ? kScopes[parameter.scope] : "?",
                  parameter.weight_decay ? ", with" : ", without", " weight decay)");
}

Grid Activations(const ExperimentReport& experiment) {
  Grid grid = TextGrid("Activations", {"Label", "Name", "Formula", "Parameters", "Finished seeds"});
  for (const ArmReport& arm : experiment.arms) {
    const Formula& formula = arm.arm->formula;
    const std::string seeds = absl::StrJoin(
        arm.done, ", ",
        [](std::string* text, const RunResult* run) { absl::StrAppend(text, run->seed); });
    AddRow(grid,
           {arm.label, arm.arm->name,
            formula::Check(formula).ok() ? formula::ToText(FormulasOf(*arm.arm)) : "not recorded",
            absl::StrJoin(ParametersOf(*arm.arm), "; ", DescribeParameter), seeds});
  }
  if (!experiment.unshown.empty()) grid.notes.push_back(UnshownArms(experiment));
  return grid;
}

Grid SettingsGrid(const ExperimentReport& experiment) {
  Grid grid = TextGrid("Settings", {"Setting", "Value"});
  const std::vector<Arm>& arms = experiment.results->arms;
  for (const Value& value : experiment.results->settings.values) {
    const bool tuned = std::ranges::any_of(
        arms, [&](const Arm& arm) { return arm.tuned.Find(value.name) != nullptr; });
    const std::string own = AboutArms(
        experiment, "; but ",
        [&](const ArmReport& arm) {
          const Value* its = arm.arm->settings.Find(value.name);
          return its == nullptr ? "" : ValueText(*its);
        },
        "");
    AddRow(grid, {value.name, tuned ? "set by tuning" : ValueText(value) + own});
  }
  return grid;
}

Grid Machines(const ExperimentReport& experiment) {
  std::map<std::pair<std::string, std::string>, int> runs;
  for (const ArmReport& arm : experiment.arms) {
    for (const RunResult* run : arm.done) {
      for (const Value& fact : run->facts) {
        if (fact.name != UELU_FACT_STEP_SECONDS && fact.name != UELU_FACT_LAST_STEP &&
            fact.name != UELU_FACT_CPU_WAIT)
          ++runs[{fact.name, ValueText(fact)}];
      }
    }
  }
  Grid grid = TextGrid("Versions and hardware", {"Fact", "Value", "Finished runs"});
  for (const auto& [fact, count] : runs)
    AddRow(grid, {fact.first, fact.second, absl::StrCat(count)});
  return grid;
}

Grid RunsWithProblems(const ExperimentReport& experiment) {
  Grid grid =
      TextGrid("Runs that went wrong or are missing", {"Activation", "Seed", "Status", "Cause"});
  for (const ArmReport& arm : experiment.arms) {
    for (const RunResult& run : arm.arm->runs) {
      const std::uint32_t status = statistics::StatusOf(run, experiment.primary);
      if (statistics::HealthOf(run, experiment.results->schema) == statistics::Health::kUnstable) {
        AddRow(grid,
               {arm.label, absl::StrCat(run.seed), "unstable", "it ended far worse than its best"});
      }
      if (status != UELU_RUN_DONE)
        AddRow(grid, {arm.label, absl::StrCat(run.seed), StatusName(status), run.message});
    }
  }
  if (!experiment.unshown.empty()) {
    grid.notes.push_back(absl::StrCat("These are the leaders’ runs. ", experiment.results->name,
                                      "/final_metrics.csv has every run that has ended."));
  }
  return grid;
}

}  // namespace

std::vector<Grid> ProvenanceGrids(const ExperimentReport& experiment) {
  return {Data(experiment), Activations(experiment), SettingsGrid(experiment), Machines(experiment),
          RunsWithProblems(experiment)};
}

}  // namespace uelu::reporters
