// aggregate_final_metrics.csv, with a row for each experiment and activation.
#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "plugins/reporters/paper/csv.hpp"
#include "plugins/reporters/paper/outputs.hpp"

namespace uelu::reporters {
namespace {

using Numbers = std::map<std::string, double>;

// The aggregate's columns, in two blocks that are each sorted. The first is the Python study's. The
// second has what that lacks: the final metrics that a schema declares after its last activation
// parameter, and the parameters that it does not declare.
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
    for (const Parameter& parameter : ParametersOf(arm))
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
  for (const Parameter& parameter : ParametersOf(*arm.arm)) {
    if (!std::isnan(parameter.value)) numbers["initial_" + parameter.name] = parameter.value;
  }
  return numbers;
}

void WriteAggregateRow(const ExperimentReport& experiment, const ArmReport& arm,
                       const Numbers& numbers, const std::vector<std::string>& columns,
                       CsvWriter& csv) {
  for (const std::string& column : columns) {
    if (const auto number = numbers.find(column); number != numbers.end()) {
      csv.Add(number->second);
    } else if (column == "activation") {
      csv.Add(arm.arm->name);
    } else {
      csv.Add(CellIf(column == "experiment", experiment.results->name));
    }
  }
  csv.Add(arm.done.size(), arm.left_out.diverged, arm.left_out.failed, arm.left_out.missing);
  csv.Add(arm.label, experiment.caveat, arm.unstable, arm.Fact(UELU_FACT_PARAMETERS),
          arm.Fact(UELU_FACT_STEP_FLOPS));
  csv.EndRow();
}

}  // namespace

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

}  // namespace uelu::reporters
