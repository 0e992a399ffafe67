// summary.json: the Python study's `config`, `results` and `means`, and then our additions. In that
// format, a number that is missing or not finite is null.
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "plugins/reporters/analysis/findings.hpp"
#include "plugins/reporters/analysis/wording.hpp"
#include "plugins/reporters/paper/outputs.hpp"
#include "sdk/formula/graph/identity.hpp"

namespace uelu::reporters {
namespace {

using Json = nlohmann::ordered_json;

Json NumberOrNull(std::optional<double> value, bool count) {
  if (!value) return nullptr;
  const bool whole = count && std::abs(*value) < 1e15 && *value == std::floor(*value);
  return whole ? Json(static_cast<std::int64_t>(*value)) : Json(*value);
}

Json JsonOf(const Value& value) {
  if (value.type == UELU_TYPE_BOOL) return value.integer != 0;
  if (value.type == UELU_TYPE_INTEGER) return value.integer;
  if (value.type == UELU_TYPE_NUMBER) return value.number;
  return value.type == UELU_TYPE_PATH && value.text.empty() ? Json() : Json(value.text);
}

// A parameter's key is ARM_PARAMETER, such as uelu_beta. A scheduled one adds dynamic_PARAMETER_*.
void AddParameters(const Arm& arm, Json& config) {
  for (const Parameter& parameter : ParametersOf(arm)) {
    config.emplace(arm.name + "_" + parameter.name, parameter.value);
    if (parameter.kind == UELU_PARAMETER_TRAINABLE && parameter.lower_bound) {
      config.emplace("trainable_" + parameter.name + "_min", *parameter.lower_bound);
    }
    if (parameter.kind != UELU_PARAMETER_SCHEDULED) continue;
    const std::string key = "dynamic_" + parameter.name;
    config.emplace(key + "_start", parameter.value);
    config.emplace(key + "_end", parameter.end_value);
    config.emplace(key + "_schedule", parameter.schedule == UELU_SCHEDULE_LINEAR   ? "linear"
                                      : parameter.schedule == UELU_SCHEDULE_COSINE ? "cosine"
                                                                                   : "constant");
  }
}

Json Config(const ExperimentResults& results) {
  Json config = {{"activations", Json::array()}, {"seeds", Json::array()}};
  std::set<std::int64_t> seeds;
  for (const Arm& arm : results.arms) {
    config["activations"].push_back(arm.name);
    for (const RunResult& run : arm.runs) seeds.insert(run.seed);
  }
  config["seeds"] = seeds;
  for (const Value& value : results.settings.values) config.emplace(value.name, JsonOf(value));
  for (const Arm& arm : results.arms) {
    for (const Value& value : arm.tuned.values) config[value.name] = nullptr;  // see `arms`
  }
  for (const Arm& arm : results.arms) AddParameters(arm, config);
  config["dry_run"] = (results.flags & UELU_RESULTS_DRY_RUN) != 0;
  return config;
}

Json Results(const ExperimentReport& experiment, const std::vector<std::string>& columns) {
  const std::string& step_name = experiment.results->schema.step_name;
  Json rows = Json::array();
  for (const EndedRun& ended : EndedRuns(experiment)) {
    Json row = {{"activation", ended.arm->name}, {"seed", ended.run->seed}};
    for (const std::string& column : columns)
      row[column] = NumberOrNull(ended.Final(column), column.ends_with("_" + step_name));
    row["status"] = StatusName(ended.status);
    row["unstable"] = ended.unstable;
    rows.push_back(std::move(row));
  }
  return rows;
}

Json Means(const ArmReport& arm, const std::vector<std::string>& columns) {
  Json means = Json::object();
  for (const std::string& column : columns) {
    const statistics::Summary summary = arm.Final(column, arm.column_deviation);
    const std::string key = column == kTotalSeconds ? "seconds" : column;
    means[key + "_mean"] = summary.n > 0 ? Json(summary.mean) : Json();
    means[key + "_std"] = summary.n > 0 ? Json(summary.sd) : Json();
  }
  means["n"] = arm.done.size();
  means["diverged"] = arm.left_out.diverged;
  means["failed"] = arm.left_out.failed;
  means["missing"] = arm.left_out.missing;
  means["unstable"] = arm.unstable;
  return means;
}

}  // namespace

std::string SummaryJson(const ExperimentReport& experiment) {
  const ExperimentResults& results = *experiment.results;
  const std::vector<std::string> columns = FinalColumns(results);
  Json means = Json::object();
  Json arms = Json::object();
  for (const ArmReport& arm : experiment.arms) {
    means[arm.arm->name] = Means(arm, columns);
    Json parameters = Json::object();
    for (const Parameter& parameter : ParametersOf(*arm.arm))
      parameters[parameter.name] = parameter.value;
    arms[arm.arm->name] = {{"label", arm.label}, {"parameters", std::move(parameters)}};
    for (const auto& [role, formula] : arm.arm->roles)
      arms[arm.arm->name]["roles"][role] = formula::ToText(formula);
    for (const Value& value : arm.arm->settings.values)
      arms[arm.arm->name]["settings"][value.name] = JsonOf(value);
    for (const Value& value : arm.arm->tuned.values)
      arms[arm.arm->name]["tuned"][value.name] = JsonOf(value);
  }
  const Json summary = {{"config", Config(results)},
                        {"results", Results(experiment, columns)},
                        {"means", std::move(means)},
                        {"label", experiment.label},
                        {"arms", std::move(arms)},
                        {"data",
                         {{"description", results.dataset.description},
                          {"fingerprint", results.dataset.fingerprint},
                          {"note", experiment.caveat}}},
                        {"warnings", Warnings(experiment)}};
  return summary.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace uelu::reporters
