#include "sdk/statistics/tuning.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <tuple>

#include "sdk/statistics/outcome.hpp"
#include "sdk/statistics/pairs.hpp"

namespace uelu::statistics {
namespace {

bool IsOfValidation(const Metric& metric) {
  const std::string name = absl::AsciiStrToLower(metric.name);
  for (const std::string_view word : absl::StrSplit(name, absl::ByAnyChar("_-/. "))) {
    if (word == "val" || word == "valid" || word == "validation") return Direction(metric) != 0;
  }
  return false;
}

CandidateScore ScoreCandidate(const Arm* arm, const ExperimentResults& experiment) {
  CandidateScore candidate;
  std::vector<double> scores;
  for (const RunResult& run : arm == nullptr ? std::span<const RunResult>() : arm->runs) {
    const std::optional<Observation> observation = ObservationOf(run, experiment.schema);
    if (!observation) {
      ++candidate.unfinished;
    } else if (observation->health == Health::kDiverged) {
      ++candidate.diverged;
    } else {
      if (observation->health == Health::kUnstable) ++candidate.unstable;
      scores.push_back(*TuningScoreOf(run, experiment.schema));
    }
  }
  candidate.score = Summarize(scores);
  return candidate;
}

}  // namespace

TuningMetric TuningMetricOf(const Schema& schema) {
  for (const Metric& metric : schema.final_metrics) {
    if (metric.Is(UELU_METRIC_VALIDATION)) return {metric};
  }
  Schema validation = schema;
  std::erase_if(validation.final_metrics, std::not_fn(IsOfValidation));
  if (!validation.final_metrics.empty()) return {PrimaryMetric(validation)};
  if (const Metric* tracking = TrackingMetric(schema)) return {*tracking, true};
  return {PrimaryMetric(schema)};
}

std::optional<double> TuningScoreOf(const RunResult& run, const Schema& schema) {
  const auto [metric, from_curve] = TuningMetricOf(schema);
  if (!from_curve) return run.Final(metric.name);
  const Table* curve = run.Find(UELU_TABLE_CURVE);
  const std::optional<double> scored = ScoredStep(run, schema);
  std::optional<double> score;
  for (std::size_t row = 0; curve != nullptr && row < curve->rows(); ++row) {
    if (curve->At(row, schema.step_name) <= scored && curve->At(row, metric.name)) {
      score = curve->At(row, metric.name);
    }
  }
  return score ? score : run.Final(metric.name);
}

std::optional<Observation> ObservationOf(const RunResult& run, const Schema& schema) {
  const std::optional<Health> health = HealthOf(run, schema);
  if (!health) return std::nullopt;
  const double score = TuningScoreOf(run, schema).value_or(NAN);
  if (health == Health::kDiverged || !std::isfinite(score)) return Observation{Health::kDiverged};
  return Observation{*health, -Direction(TuningMetricOf(schema).metric) * score,
                     run.Final(PrimaryMetric(schema).name).value_or(score)};
}

bool HasTestSplit(const Schema& schema) {
  const Metric chooses = TuningMetricOf(schema).metric;
  const Metric decides = PrimaryMetric(schema);
  return chooses.name != decides.name && !IsOfValidation(decides) &&
         (chooses.Is(UELU_METRIC_VALIDATION) || IsOfValidation(chooses));
}

std::vector<CandidateScore> ScoreCandidates(const ExperimentResults& experiment,
                                            std::string_view arm) {
  std::vector<CandidateScore> scores;
  for (const ExperimentResults& candidate : experiment.candidates) {
    scores.push_back(ScoreCandidate(candidate.Find(arm), experiment));
  }
  return scores;
}

std::optional<double> NumberOf(const Value& value) {
  if (value.type == UELU_TYPE_INTEGER) return static_cast<double>(value.integer);
  if (double number = 0; value.type == UELU_TYPE_TEXT && absl::SimpleAtod(value.text, &number))
    return number;
  return value.type == UELU_TYPE_NUMBER ? std::optional(value.number) : std::nullopt;
}

std::vector<Value> TunedValues(const ExperimentResults& experiment, const Settings& settings) {
  std::vector<Value> values;
  for (const std::string& name : experiment.design.tuned) {
    if (const Value* value = settings.Find(name)) values.push_back(*value);
  }
  return values;
}

bool IsAtTheEdge(const ExperimentResults& experiment, const Arm& arm) {
  return std::ranges::any_of(TunedValues(experiment, arm.tuned), [&](const Value& value) {
    const std::optional<double> number = NumberOf(value);
    bool has_lower = false;
    bool has_higher = false;
    for (const ExperimentResults& candidate : experiment.candidates) {
      const Value* other = candidate.settings.Find(value.name);
      if (other == nullptr || candidate.Find(arm.name) == nullptr) continue;
      has_lower = has_lower || NumberOf(*other) < number;
      has_higher = has_higher || NumberOf(*other) > number;
    }
    return has_lower ? !has_higher : has_higher && number != 0;
  });
}

}  // namespace uelu::statistics
