#include "plugins/reporters/analysis/study.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "plugins/reporters/analysis/comparisons.hpp"
#include "plugins/reporters/output/text.hpp"

namespace uelu::reporters {
namespace {

constexpr std::size_t kLongestLabel = 64;

std::string Caveat(const ExperimentResults& results) {
  std::vector<std::string_view> parts;
  if ((results.dataset.flags & UELU_DATASET_SYNTHETIC) != 0) {
    parts.emplace_back("synthetic data");
  } else if ((results.dataset.flags & UELU_DATASET_UNOFFICIAL) != 0) {
    parts.emplace_back("unofficial data");
  }
  if ((results.flags & UELU_RESULTS_DRY_RUN) != 0) parts.emplace_back("dry run");
  return absl::StrJoin(parts, ", ");
}

std::string LabelOf(const std::string& label, const std::string& name) {
  return Shorten(OneLine(label.empty() ? name : label), kLongestLabel);
}

ArmReport CountRuns(const Arm& arm, const Metric& primary, std::size_t seeds) {
  ArmReport report{.arm = &arm, .label = LabelOf(arm.label, arm.name)};
  for (const RunResult& run : arm.runs) {
    const std::uint32_t status = statistics::StatusOf(run, primary);
    if (status == UELU_RUN_DONE) report.done.push_back(&run);
    if (status == UELU_RUN_DIVERGED) ++report.left_out.diverged;
    if (status == UELU_RUN_FAILED) ++report.left_out.failed;
  }
  report.left_out.missing = seeds - std::min(seeds, report.done.size() + report.left_out.total());
  return report;
}

std::vector<ArmReport> DescribeArms(const ExperimentResults& results, const Metric& primary) {
  std::set<std::int64_t> seeds;
  for (const Arm& arm : results.arms) {
    for (const RunResult& run : arm.runs) seeds.insert(run.seed);
  }
  std::vector<ArmReport> arms;
  std::map<std::string, int> uses;
  for (const Arm& arm : results.arms) {
    arms.push_back(CountRuns(arm, primary, seeds.size()));
    ++uses[arms.back().label];
  }
  for (ArmReport& arm : arms) {
    if (uses[arm.label] > 1) absl::StrAppend(&arm.label, " (", OneLine(arm.arm->name), ")");
  }
  return arms;
}

void ChooseBaseline(const std::string& wanted, ExperimentReport& experiment) {
  const std::vector<Arm>& arms = experiment.results->arms;
  auto found = std::ranges::find(arms, wanted, &Arm::name);
  if (found == arms.end()) {
    found = std::ranges::find_if(arms, [&](const Arm& arm) {
      return absl::EqualsIgnoreCase(arm.name, wanted) || absl::EqualsIgnoreCase(arm.label, wanted);
    });
  }
  if (found == arms.end()) {
    experiment.absent_baseline = LabelOf(wanted, "");
  } else {
    experiment.baseline = found - arms.begin();
  }
}

// The baseline comes first, so it is always black.
void Rank(const Settings& settings, StudyReport& study) {
  std::map<std::string, std::size_t> ranks;
  const auto rank_of = [&ranks](std::string_view name) {
    return ranks.emplace(name, ranks.size()).first->second;
  };
  for (const ExperimentReport& experiment : study) {
    if (experiment.absent_baseline.empty()) rank_of(experiment.arms[experiment.baseline].arm->name);
  }
  if (ranks.empty()) rank_of(settings.Text("baseline"));
  const std::string order = settings.Text("palette_order");
  for (const std::string_view name : absl::StrSplit(order, ',', absl::SkipWhitespace())) {
    rank_of(absl::StripAsciiWhitespace(name));
  }
  for (ExperimentReport& experiment : study) {
    for (ArmReport& arm : experiment.arms) arm.rank = rank_of(arm.arm->name);
  }
}

}  // namespace

statistics::Summary ArmReport::Final(std::string_view metric) const {
  std::vector<double> values;
  for (const RunResult* run : done) {
    if (const std::optional<double> value = run->Final(metric)) values.push_back(*value);
  }
  return statistics::Summarize(values);
}

std::string ExperimentReport::Title() const {
  return caveat.empty() ? label : absl::StrCat(label, " [", caveat, "]");
}

std::vector<Setting> SharedSettings() {
  return {
      Setting::Text("baseline", "gelu", "The activation that the others are compared with"),
      Setting::Bool("figures", true, "Draw the figures, which needs gnuplot"),
      Setting::Text("palette_order", "",
                    "Activations, with commas between, in the order that they take their colours"),
  };
}

StudyReport Analyze(const ReportRequest& request) {
  StudyReport study;
  for (const ExperimentResults& results : request.experiments) {
    if (results.arms.empty()) continue;
    ExperimentReport experiment{.results = &results,
                                .label = LabelOf(results.label, results.name),
                                .caveat = Caveat(results),
                                .primary = statistics::PrimaryMetric(results.schema)};
    experiment.arms = DescribeArms(results, experiment.primary);
    ChooseBaseline(request.settings.Text("baseline"), experiment);
    experiment.comparisons = CompareWithBaseline(experiment);
    study.push_back(std::move(experiment));
  }
  Rank(request.settings, study);
  return study;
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
