// comparisons.csv and comparisons.json, which have the same fields.
#include <concepts>
#include <nlohmann/json.hpp>
#include <optional>
#include <utility>
#include <variant>

#include "plugins/reporters/analysis/findings.hpp"
#include "plugins/reporters/paper/csv.hpp"
#include "plugins/reporters/paper/outputs.hpp"

namespace uelu::reporters {
namespace {

// An empty text means "does not apply": an empty cell in the CSV, and null in JSON.
using Field = std::variant<std::string, bool, std::int64_t, double>;

Field FieldOf(std::string_view text) { return std::string(text); }
Field FieldOf(double number) { return number; }
Field FieldOf(bool flag) { return flag; }
Field FieldOf(std::integral auto count) { return static_cast<std::int64_t>(count); }
template <typename T>
Field FieldOf(const std::optional<T>& value) {
  return value ? FieldOf(*value) : Field();
}

struct Record {
  std::vector<std::string> names;
  std::vector<Field> fields;

  void Add(std::string name, const auto& value) {
    names.push_back(std::move(name));
    fields.push_back(FieldOf(value));
  }
  // Adds a member of something that may be absent.
  template <typename T, typename Member>
  void Add(std::string name, const std::optional<T>& whole, Member T::* member) {
    Add(std::move(name), whole ? std::optional((*whole).*member) : std::nullopt);
  }
  void AddEnds(const std::string& prefix, const std::optional<statistics::Interval>& interval) {
    Add(prefix + "_low", interval, &statistics::Interval::low);
    Add(prefix + "_high", interval, &statistics::Interval::high);
  }
  void AddEstimate(const std::string& name, const std::optional<statistics::Estimate>& estimate) {
    Add(name, estimate, &statistics::Estimate::value);
    AddEnds(name, estimate ? std::optional(estimate->interval) : std::nullopt);
  }
  void AddLeftOut(const std::string& prefix, const LeftOut& left_out) {
    Add(prefix + "diverged", left_out.diverged);
    Add(prefix + "failed", left_out.failed);
    Add(prefix + "missing", left_out.missing);
  }
};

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
  record.AddEstimate("compute_ratio", c.worth.by_steps);
  record.AddEstimate("time_ratio", c.worth.by_time);
  record.Add("compute_note", c.worth.why_none);
  record.Add("nearest_input_gain", arm.nearest, &NearestBaseline::input_gain);
  record.Add("nearest_output_gain", arm.nearest, &NearestBaseline::output_gain);
  record.Add("nearest_distance", arm.nearest, &NearestBaseline::distance);
  record.Add("seeds_to_decide", c.outlook.value_or(Outlook()).seeds);
  record.Add("reason", c.reason);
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
    for (const Comparison& c : experiment.comparisons) {
      for (const Field& field : RecordOf(experiment, c).fields)
        std::visit([&](const auto& value) { csv.Add(value); }, field);
      csv.EndRow();
    }
  }
  return std::move(csv).Finish();
}

std::string ComparisonsJson(const StudyReport& study) {
  using nlohmann::ordered_json;
  ordered_json rows = ordered_json::array();
  for (const ExperimentReport& experiment : study) {
    for (const Comparison& c : experiment.comparisons) {
      const auto [names, fields] = RecordOf(experiment, c);
      ordered_json& row = rows.emplace_back();
      for (std::size_t i = 0; i < names.size(); ++i) {
        const auto to_json = [](const auto& value) { return ordered_json(value); };
        row[names[i]] = fields[i] == Field() ? ordered_json() : std::visit(to_json, fields[i]);
      }
    }
  }
  const ordered_json whole = {{"comparisons", std::move(rows)}};
  return whole.dump(2, ' ', false, ordered_json::error_handler_t::replace) + "\n";
}

}  // namespace uelu::reporters
