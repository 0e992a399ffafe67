#include "plugins/reporters/analysis/study.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "plugins/reporters/analysis/comparisons.hpp"
#include "plugins/reporters/analysis/outlook.hpp"
#include "plugins/reporters/analysis/rescaling.hpp"
#include "plugins/reporters/analysis/wording.hpp"
#include "plugins/reporters/analysis/worth.hpp"
#include "plugins/reporters/output/text.hpp"
#include "sdk/formula/graph/roles.hpp"
#include "sdk/statistics/outcome.hpp"

namespace uelu::reporters {
namespace {

// Whether any run of the arm with that name has ended, in tuning or after it.
bool HasResult(const ExperimentResults& results, const std::string& name) {
  const auto has_ended = [](const RunResult& run) { return run.status >= UELU_RUN_DONE; };
  const Arm* arm = results.Find(name);
  return (arm != nullptr && std::ranges::any_of(arm->runs, has_ended)) ||
         std::ranges::any_of(results.candidates,
                             [&](const auto& candidate) { return HasResult(candidate, name); });
}

bool HasResult(const ExperimentResults& results) {
  return std::ranges::any_of(results.arms,
                             [&](const Arm& arm) { return HasResult(results, arm.name); });
}

bool HasBegun(const ExperimentResults& results) {
  const auto has_rows = [](const RunResult& run) { return !run.tables.empty(); };
  return HasResult(results) || std::ranges::any_of(results.arms, [&](const Arm& arm) {
           return std::ranges::any_of(arm.runs, has_rows);
         });
}

ArmReport CountRuns(const Arm& arm, const Schema& schema, std::size_t seeds) {
  const Metric primary = statistics::PrimaryMetric(schema);
  ArmReport report{.arm = &arm, .label = LabelOf(arm)};
  for (const RunResult& run : arm.runs) {
    const std::uint32_t status = statistics::StatusOf(run, primary);
    if (status == UELU_RUN_DONE) report.done.push_back(&run);
    if (status == UELU_RUN_DIVERGED) ++report.left_out.diverged;
    if (status == UELU_RUN_FAILED) ++report.left_out.failed;
    if (statistics::HealthOf(run, schema) == statistics::Health::kUnstable) ++report.unstable;
  }
  report.left_out.missing = seeds - std::min(seeds, report.done.size() + report.left_out.total());
  return report;
}

std::vector<ArmReport> DescribeArms(const ExperimentResults& results,
                                    const std::string& sample_sd) {
  const bool any_result = HasResult(results);
  std::set<std::int64_t> seeds;
  for (const Arm& arm : results.arms) {
    if (any_result && !HasResult(results, arm.name)) continue;
    for (const RunResult& run : arm.runs) seeds.insert(run.seed);
  }
  std::vector<ArmReport> arms;
  std::map<std::string, int> uses;
  for (const Arm& arm : results.arms) {
    // A sequential test gives each arm its own number of seeds.
    ArmReport& report = arms.emplace_back(CountRuns(
        arm, results.schema, results.design.IsSequential() ? arm.runs.size() : seeds.size()));
    if (sample_sd == "false") report.deviation = statistics::Deviation::kPopulation;
    if (sample_sd == "true") report.column_deviation = statistics::Deviation::kSample;
    report.candidates = statistics::ScoreCandidates(results, arm.name);
    const std::vector<Value> choice = statistics::TunedValues(results, arm.tuned);
    for (std::size_t i = 0; i < results.candidates.size() && !choice.empty(); ++i) {
      if (statistics::TunedValues(results, results.candidates[i].settings) == choice)
        report.chosen = i;
    }
    ++uses[report.label];
  }
  for (ArmReport& arm : arms) {
    if (uses[arm.label] > 1) absl::StrAppend(&arm.label, " (", OneLine(arm.arm->name), ")");
  }
  return arms;
}

// A search's finalists are compared with its best rival, whatever the setting says.
std::string WantedBaseline(const ReportRequest& request, const Design& design) {
  return request.search && !design.baseline.empty() ? design.baseline
                                                    : request.settings.Text("baseline");
}

void ChooseBaseline(const std::string& wanted, ExperimentReport& experiment) {
  const ExperimentResults& results = *experiment.results;
  std::optional<std::size_t> found = statistics::FindBaseline(results.arms, wanted);
  if (!found) experiment.absent_baseline = ShortLabel(wanted);
  if (!found && results.design.IsSequential())
    found = statistics::FindBaseline(results.arms, results.design.baseline);
  experiment.baseline = found.value_or(0);
}

void SetAsideWaitingArms(ExperimentReport& experiment) {
  if (!HasResult(*experiment.results)) return;
  const Arm* baseline = experiment.arms[experiment.baseline].arm;
  for (ArmReport& arm : std::exchange(experiment.arms, {})) {
    if (arm.arm == baseline) experiment.baseline = experiment.arms.size();
    const bool shown = arm.arm == baseline || HasResult(*experiment.results, arm.arm->name);
    (shown ? experiment.arms : experiment.waiting).push_back(std::move(arm));
  }
}

// Gives each activation one colour for all experiments. The baseline's is the first, black.
void AssignColours(const Settings& settings, StudyReport& study) {
  std::map<std::string, std::size_t> colours;
  const auto colour_of = [&colours](std::string_view name) {
    return colours.emplace(name, colours.size()).first->second;
  };
  for (const ExperimentReport& experiment : study) {
    if (experiment.absent_baseline.empty())
      colour_of(experiment.arms[experiment.baseline].arm->name);
  }
  if (colours.empty()) colour_of(settings.Text("baseline"));
  const std::string order = settings.Text("palette_order");
  for (const std::string_view name : absl::StrSplit(order, ',', absl::SkipWhitespace())) {
    colour_of(absl::StripAsciiWhitespace(name));
  }
  for (ExperimentReport& experiment : study) {
    for (ArmReport& arm : experiment.arms) arm.colour = colour_of(arm.arm->name);
  }
  for (ExperimentReport& experiment : study) {
    for (ArmReport& arm : experiment.waiting) arm.colour = colour_of(arm.arm->name);
  }
}

}  // namespace

statistics::Summary ArmReport::Final(std::string_view metric, statistics::Deviation kind) const {
  std::vector<double> values;
  for (const RunResult* run : done) {
    if (const std::optional<double> value = run->Final(metric)) values.push_back(*value);
  }
  return statistics::Summarize(values, kind);
}

std::optional<double> ArmReport::Fact(std::string_view name) const {
  for (const RunResult* run : done) {
    if (const std::optional<double> value = NumericFact(*run, name)) return value;
  }
  return std::nullopt;
}

std::string ExperimentReport::Title() const {
  return caveat.empty() ? label : absl::StrCat(label, " [", caveat, "]");
}

const Comparison* ExperimentReport::ComparisonOf(const ArmReport& arm) const {
  const auto index = static_cast<std::size_t>(&arm - arms.data());
  return index == baseline ? nullptr : &comparisons[index < baseline ? index : index - 1];
}

bool ExperimentReport::Wins(const ArmReport& arm) const {
  const Comparison* comparison = ComparisonOf(arm);
  return comparison != nullptr && comparison->verdict == "better" && arm.IsHealthy();
}

std::vector<Setting> SharedSettings() {
  return {
      Setting::Text("baseline", "gelu", "The activation that the others are compared with"),
      Setting::Bool("detect_rescaled", true,
                    "Give the verdict `rescaled` to an activation that is b * baseline(a * z)"),
      Setting::Bool("figures", true, "Draw the figures, which needs gnuplot"),
      Setting::Integer("most_arms", 20,
                       "Tables and figures show this many of the best; the CSVs have them all")
          .AtLeast(2),
      Setting::Text("palette_order", "",
                    "Activations, with commas between, in the order that they take their colours"),
      Setting::Text("sample_sd", "auto",
                    "Divide by n - 1 in standard deviations; auto does, except in *_std columns")
          .OneOf({"auto", "true", "false"}),
      Setting::Number("figure_width", 6.5, "In inches").AtLeast(2).AtMost(20),
      Setting::Number("figure_height", 0, "In inches; 0 suits it to each figure")
          .AtLeast(0)
          .AtMost(20),
      Setting::Text("font", "DejaVu Sans", "The family of the figures' text"),
      Setting::Number("font_size", 8, "In points").AtLeast(4).AtMost(24),
      Setting::Bool("titles", true, "Put a title above each figure"),
  };
}

std::size_t MostArms(const Settings& settings) {
  return static_cast<std::size_t>(settings.Integer("most_arms"));
}

std::string Caveat(std::uint32_t results_flags, std::uint32_t dataset_flags) {
  std::vector<std::string_view> parts;
  if ((dataset_flags & UELU_DATASET_SYNTHETIC) != 0) {
    parts.emplace_back("synthetic data");
  } else if ((dataset_flags & UELU_DATASET_UNOFFICIAL) != 0) {
    parts.emplace_back("unofficial data");
  }
  if ((results_flags & UELU_RESULTS_DRY_RUN) != 0) parts.emplace_back("dry run");
  return absl::StrJoin(parts, ", ");
}

StudyReport Analyze(const ReportRequest& request) {
  StudyReport study;
  const bool any_begun = std::ranges::any_of(request.experiments, HasBegun);
  for (const ExperimentResults& results : request.experiments) {
    if (results.arms.empty() || (any_begun && !HasBegun(results))) continue;
    ExperimentReport experiment{.results = &results,
                                .label = LabelOf(results),
                                .caveat = Caveat(results.flags, results.dataset.flags),
                                .primary = statistics::PrimaryMetric(results.schema)};
    experiment.confirms_a_search = request.search.has_value();
    experiment.arms = DescribeArms(results, request.settings.Text("sample_sd"));
    ChooseBaseline(WantedBaseline(request, results.design), experiment);
    SetAsideWaitingArms(experiment);
    FindRescalings(request.settings.Bool("detect_rescaled"), experiment);
    experiment.comparisons = CompareWithBaseline(experiment);
    AddWorth(experiment);
    for (Comparison& c : experiment.comparisons) c.outlook = OutlookOf(experiment, c);
    study.push_back(std::move(experiment));
  }
  AssignColours(request.settings, study);
  return study;
}

std::size_t CountActivations(const StudyReport& study) {
  std::set<std::string_view> names;
  for (const ExperimentReport& experiment : study) {
    for (const Arm& arm : experiment.results->arms) names.insert(arm.name);
  }
  return names.size();
}

std::optional<statistics::Estimate> LeadOf(const ExperimentReport& experiment,
                                           const Comparison& c) {
  const int direction = statistics::Direction(experiment.primary);
  if (!c.interval || direction == 0) return std::nullopt;
  if (direction > 0) return statistics::Estimate{c.difference.mean, *c.interval};
  return statistics::Estimate{-c.difference.mean, {-c.interval->high, -c.interval->low}};
}

std::optional<double> NumericSetting(const Settings& settings, std::string_view name) {
  const Value* value = settings.Find(name);
  return value == nullptr ? std::nullopt : statistics::NumberOf(*value);
}

Settings SettingsOf(const ExperimentResults& results, const Arm& arm) {
  Settings settings = results.settings;
  for (const Value& value : arm.settings.values) settings.Set(value);
  for (const Value& value : arm.tuned.values) settings.Set(value);
  return settings;
}

const Formula* FormulaOf(const Arm& arm, std::string_view role) {
  return role == UELU_ROLE_MLP ? &arm.formula : formula::FindFormula(arm.roles, role);
}

std::vector<Parameter> ParametersOf(const Arm& arm) {
  // An imported arm may have parameters and no nodes.
  std::vector<Parameter> parameters = arm.formula.parameters;
  std::ranges::move(formula::NamedParameters(arm.roles), std::back_inserter(parameters));
  return parameters;
}

std::vector<std::string> RecordedColumns(const ExperimentResults& results, std::string_view table) {
  std::vector<std::string> columns;
  std::set<std::string_view> seen;
  for (const Arm& arm : results.arms) {
    for (const RunResult& run : arm.runs) {
      const Table* recorded = run.Find(table);
      if (recorded == nullptr) continue;
      for (const std::string& column : recorded->columns) {
        if (seen.insert(column).second) columns.push_back(column);
      }
    }
  }
  return columns;
}

}  // namespace uelu::reporters
