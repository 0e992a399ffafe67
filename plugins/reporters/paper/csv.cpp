#include "plugins/reporters/paper/csv.hpp"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "plugins/reporters/analysis/warnings.hpp"
#include "plugins/reporters/output/text.hpp"
#include "sdk/base/numbers.hpp"

namespace uelu::reporters {
namespace {

using Numbers = std::map<std::string, double>;

// The aggregate's numeric columns. The Python study's are sorted, so those that it lacks form a
// second sorted block: what a schema declares after its last trainable parameter, and the
// parameters that it does not declare.
struct AggregateColumns {
  std::set<std::string> first = {"activation", "experiment"};
  std::set<std::string> second{};
};

std::vector<std::string> AggregatedMetrics(const ExperimentResults& results,
                                           AggregateColumns& columns) {
  const std::vector<Metric>& declared = results.schema.final_metrics;
  const auto is_parameter = [](const std::string& name) {
    return name.starts_with(kTrainablePrefix) || name.starts_with(kDynamicPrefix);
  };
  const auto last =
      std::ranges::find_if(declared.rbegin(), declared.rend(), is_parameter, &Metric::name);
  const auto first_block_end = last == declared.rend() ? declared.end() : last.base();

  std::vector<std::string> metrics;
  const auto add = [&metrics](const std::string& name, std::set<std::string>& block) {
    metrics.push_back(name);
    block.insert({name + "_mean", name + "_std"});
  };
  for (auto metric = declared.begin(); metric != declared.end(); ++metric) {
    if (!metric->Is(UELU_METRIC_AGGREGATED | UELU_METRIC_PRIMARY)) continue;
    add(metric->name, metric < first_block_end ? columns.first : columns.second);
    if (metric->name.starts_with(kTrainablePrefix)) {
      columns.first.insert("initial_" + metric->name.substr(kTrainablePrefix.size()));
    }
  }
  for (const std::string& name : RecordedColumns(results, UELU_TABLE_FINAL)) {
    if (is_parameter(name)) add(name, columns.second);
  }
  for (const Arm& arm : results.arms) {
    for (const Parameter& parameter : arm.formula.parameters)
      columns.second.insert("initial_" + parameter.name);
  }
  return metrics;
}

Numbers Aggregate(const ArmReport& arm, const std::vector<std::string>& metrics) {
  Numbers numbers;
  for (const std::string& metric : metrics) {
    const statistics::Summary summary = arm.Final(metric, arm.column_deviation);
    if (summary.n == 0) continue;
    numbers[metric + "_mean"] = summary.mean;
    numbers[metric + "_std"] = summary.sd;
  }
  for (const Parameter& parameter : arm.arm->formula.parameters) {
    if (!std::isnan(parameter.value)) numbers["initial_" + parameter.name] = parameter.value;
  }
  return numbers;
}

void WriteAggregateRow(const ExperimentReport& experiment, const ArmReport& arm,
                       const Numbers& numbers, const std::vector<std::string>& columns,
                       CsvWriter& csv) {
  for (const std::string& column : columns) {
    if (const auto number = numbers.find(column); number != numbers.end()) {
      csv.Number(number->second);
    } else if (column == "activation") {
      csv.Text(arm.arm->name);
    } else {
      csv.Text(column == "experiment" ? experiment.results->name : "");
    }
  }
  csv.Integer(arm.done.size())
      .Counts(arm.left_out)
      .Text(arm.label)
      .Text(experiment.caveat)
      .Integer(arm.unstable)
      .Number(arm.Fact(UELU_FACT_PARAMETERS))
      .Number(arm.Fact(UELU_FACT_STEP_FLOPS))
      .EndRow();
}

void WriteInterval(const std::optional<statistics::Interval>& interval, CsvWriter& csv) {
  csv.Number(interval ? std::optional(interval->low) : std::nullopt);
  csv.Number(interval ? std::optional(interval->high) : std::nullopt);
}

// The columns of comparisons.csv that follow data_note.
void WriteBasisOfVerdict(const ExperimentReport& experiment, const Comparison& c, CsvWriter& csv) {
  const Design& design = experiment.results->design;
  const auto unless_zero = [](auto value) {
    return value == 0 ? std::nullopt : std::optional(value);
  };
  WriteInterval(c.interval, csv);
  csv.Number(c.level).Number(unless_zero(design.margin));
  if (c.standing) {
    csv.Integer(c.standing->looks)
        .Integer(design.seeds.size())
        .Integer(c.standing->HasStopped() ? 1 : 0);
  } else {
    csv.Text("").Text("").Text("");
  }
  csv.Integer(experiment.arms[c.arm].unstable)
      .Integer(experiment.arms[experiment.baseline].unstable);
  csv.Integer(CountEarlyCheckpoints(experiment, experiment.arms[c.arm]));
  csv.Integer(unless_zero(c.seeds_changed ? design.seeds_when_reported : 0));
  csv.Number(c.step_time ? std::optional(c.step_time->ratio) : std::nullopt);
  WriteInterval(c.step_time ? c.step_time->interval : std::nullopt, csv);
  csv.Text(c.reason);
}

}  // namespace

CsvWriter::CsvWriter(const std::vector<std::string>& header) {
  for (const std::string& column : header) Text(column);
  EndRow();
}

CsvWriter& CsvWriter::Text(std::string_view text) { return Cell(EscapeCsv(text)); }

CsvWriter& CsvWriter::Number(std::optional<double> value) {
  return Cell(value ? FormatNumber(*value) : "");
}

CsvWriter& CsvWriter::Integer(std::optional<std::int64_t> value) {
  return Cell(value ? absl::StrCat(*value) : "");
}

CsvWriter& CsvWriter::Counts(const LeftOut& left_out) {
  return Integer(left_out.diverged).Integer(left_out.failed).Integer(left_out.missing);
}

void CsvWriter::EndRow() {
  text_ += '\n';
  in_row_ = false;
}

CsvWriter& CsvWriter::Cell(std::string_view cell) {
  if (std::exchange(in_row_, true)) text_ += ',';
  text_ += cell;
  return *this;
}

std::string AggregateCsv(const StudyReport& study) {
  AggregateColumns blocks;
  std::vector<std::vector<std::string>> metrics;
  for (const ExperimentReport& experiment : study)
    metrics.push_back(AggregatedMetrics(*experiment.results, blocks));
  std::vector<std::string> columns(blocks.first.begin(), blocks.first.end());
  std::ranges::set_difference(blocks.second, blocks.first, std::back_inserter(columns));

  std::vector<std::string> header = columns;
  header.insert(header.end(), {"n", "diverged", "failed", "missing", "label", "data_note",
                               "unstable", UELU_FACT_PARAMETERS, UELU_FACT_STEP_FLOPS});
  CsvWriter csv(header);
  for (std::size_t i = 0; i < study.size(); ++i) {
    std::map<std::string_view, const ArmReport*> by_name;
    for (const ArmReport& arm : study[i].arms) by_name[arm.arm->name] = &arm;
    for (const auto& [name, arm] : by_name) {
      WriteAggregateRow(study[i], *arm, Aggregate(*arm, metrics[i]), columns, csv);
    }
  }
  return std::move(csv).Finish();
}

std::string ComparisonsCsv(const StudyReport& study) {
  CsvWriter csv({"experiment",
                 "metric",
                 "activation",
                 "baseline",
                 "n",
                 "mean_difference",
                 "p_value",
                 "p_holm",
                 "wins",
                 "seeds_needed",
                 "seeds_needed_uncorrected",
                 "verdict",
                 "diverged",
                 "failed",
                 "missing",
                 "baseline_diverged",
                 "baseline_failed",
                 "baseline_missing",
                 "data_note",
                 "interval_low",
                 "interval_high",
                 "test_level",
                 "margin",
                 "looks",
                 "max_seeds",
                 "stopped",
                 "unstable",
                 "baseline_unstable",
                 "early_checkpoints",
                 "seeds_when_reported",
                 "step_time",
                 "step_time_low",
                 "step_time_high",
                 "reason"});
  for (const ExperimentReport& experiment : study) {
    const ArmReport& baseline = experiment.arms[experiment.baseline];
    for (const Comparison& c : experiment.comparisons) {
      const ArmReport& arm = experiment.arms[c.arm];
      csv.Text(experiment.results->name).Text(experiment.primary.name).Text(arm.arm->name);
      csv.Text(baseline.arm->name).Integer(c.pairs);
      csv.Number(c.difference.n > 0 ? std::optional(c.difference.mean) : std::nullopt);
      csv.Number(c.p_value)
          .Number(c.p_holm)
          .Integer(c.wins)
          .Integer(c.seeds_needed)
          .Integer(c.seeds_needed_uncorrected);
      csv.Text(c.verdict).Counts(arm.left_out).Counts(baseline.left_out);
      csv.Text(experiment.caveat);
      WriteBasisOfVerdict(experiment, c, csv);
      csv.EndRow();
    }
  }
  return std::move(csv).Finish();
}

}  // namespace uelu::reporters
