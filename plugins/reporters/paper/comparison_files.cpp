// comparisons.csv and comparisons.json, which have the same fields.
#include <utility>

#include "plugins/reporters/analysis/changes.hpp"
#include "plugins/reporters/analysis/findings.hpp"
#include "plugins/reporters/paper/outputs.hpp"
#include "plugins/reporters/paper/record.hpp"

namespace uelu::reporters {
namespace {

Record RecordOf(const ExperimentReport& experiment, const Comparison& c) {
  const Design& design = experiment.results->design;
  const ArmReport& arm = experiment.arms[c.arm];
  const ArmReport& baseline = experiment.arms[experiment.baseline];
  Record record;
  record.Add("experiment", experiment.results->name);
  record.Add("metric", experiment.primary.name);
  record.Add("activation", arm.arm->name);
  record.Add("baseline", baseline.arm->name);
  record.Add("n", c.pairs);
  record.Add("mean_difference", CellIf(c.difference.n > 0, c.difference.mean));
  record.Add("p_value", c.p_value);
  record.Add("p_holm", c.p_holm);
  record.Add("wins", c.wins);
  record.Add("seeds_needed", c.seeds_needed);
  record.Add("seeds_needed_uncorrected", c.seeds_needed_uncorrected);
  record.Add("verdict", c.verdict);
  record.AddLeftOut("", arm.left_out);
  record.AddLeftOut("baseline_", baseline.left_out);
  record.Add("data_note", experiment.caveat);
  record.AddEnds("interval", c.interval);
  record.Add("test_level", c.level);
  record.Add("margin", CellIf(design.margin != 0, design.margin));
  record.Add("looks", c.standing, &statistics::Standing::looks);
  record.Add("max_seeds", CellIf(c.standing.has_value(), design.seeds.size()));
  record.Add("stopped", CellIf(c.standing.has_value(), c.standing && c.standing->HasStopped()));
  record.Add("unstable", arm.unstable);
  record.Add("baseline_unstable", baseline.unstable);
  record.Add("early_checkpoints", CountEarlyCheckpoints(experiment, arm));
  record.Add("seeds_when_reported", CellIf(c.seeds_changed && design.seeds_when_reported != 0,
                                           design.seeds_when_reported));
  record.Add("step_time", c.step_time, &StepTime::ratio);
  record.AddEnds("step_time", c.step_time.value_or(StepTime()).interval);
  record.Add("basis", experiment.Basis());
  record.AddEstimate("compute_ratio", c.worth.by_compute);
  record.AddEstimate("time_ratio", c.worth.by_time);
  record.Add("compute_note", c.worth.why_none);
  record.Add("nearest_input_gain", arm.nearest, &NearestBaseline::input_gain);
  record.Add("nearest_output_gain", arm.nearest, &NearestBaseline::output_gain);
  record.Add("nearest_distance", arm.nearest, &NearestBaseline::distance);
  record.Add("seeds_to_decide", c.outlook.value_or(Outlook()).seeds);
  record.Add("reason", c.reason);
  record.Add("changes", ChangesText(experiment, arm));
  record.Add("parameters_ratio", RatioOfFact(experiment, arm, UELU_FACT_PARAMETERS));
  record.Add("step_flops_ratio", RatioOfFact(experiment, arm, UELU_FACT_STEP_FLOPS));
  return record;
}

// The names do not depend on the values, so a study with no comparison still has its header.
std::vector<std::string> FieldNames() {
  const ExperimentResults results{.name = "", .arms = {{.name = ""}}};
  const ArmReport arm{.arm = results.arms.data(), .label = ""};
  return RecordOf({.results = &results, .label = "", .arms = {arm}}, {}).names;
}

}  // namespace

std::string ComparisonsCsv(const StudyReport& study) {
  CsvWriter csv(FieldNames());
  for (const ExperimentReport& experiment : study) {
    for (const Comparison& c : experiment.comparisons) RecordOf(experiment, c).WriteTo(csv);
  }
  return std::move(csv).Finish();
}

std::string ComparisonsJson(const StudyReport& study, const std::optional<SearchReport>& search) {
  using nlohmann::ordered_json;
  ordered_json rows = ordered_json::array();
  for (const ExperimentReport& experiment : study) {
    for (const Comparison& c : experiment.comparisons)
      rows.push_back(RecordOf(experiment, c).ToJson());
  }
  ordered_json whole = ordered_json::object();
  if (search) whole["search"] = SearchJson(*search);
  whole["comparisons"] = std::move(rows);
  return whole.dump(2, ' ', false, ordered_json::error_handler_t::replace) + "\n";
}

}  // namespace uelu::reporters
