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
  for (const std::int64_t seed : experiment.design.tune_seeds) {
    const RunResult* run = arm == nullptr ? nullptr : arm->Find(seed);
    const auto health = run == nullptr ? std::nullopt : HealthOf(*run, experiment.schema);
    if (!health) {
      ++candidate.unfinished;
    } else if (health == Health::kDiverged) {
      ++candidate.diverged;
    } else {
      if (health == Health::kUnstable) ++candidate.unstable;
      const double score = TuningScoreOf(*run, experiment.schema).value_or(NAN);
      if (std::isfinite(score)) scores.push_back(score);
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

std::optional<std::size_t> ChooseCandidate(std::span<const CandidateScore> scores,
                                           const Schema& schema) {
  if (scores.empty() || std::ranges::any_of(scores, &CandidateScore::unfinished))
    return std::nullopt;
  const int direction = Direction(TuningMetricOf(schema).metric);
  const auto badness = [direction](const CandidateScore& c) {
    return std::tuple(c.diverged, c.unstable, c.score.n == 0, -direction * c.score.mean);
  };
  return std::ranges::min_element(scores, {}, badness) - scores.begin();
}

std::optional<double> NumberOf(const Value& value) {
  if (value.type == UELU_TYPE_INTEGER) return static_cast<double>(value.integer);
  if (double number = 0; value.type == UELU_TYPE_TEXT && absl::SimpleAtod(value.text, &number))
    return number;
  return value.type == UELU_TYPE_NUMBER ? std::optional(value.number) : std::nullopt;
}

bool AllScoreAlike(std::span<const CandidateScore> scores) {
  return scores.size() > 1 && std::ranges::all_of(scores, [&](const CandidateScore& candidate) {
           return candidate.score.n > 0 &&
                  AgreeButForRounding(candidate.score.mean, scores[0].score.mean);
         });
}

std::vector<Value> TunedValues(const ExperimentResults& experiment, const Settings& settings) {
  std::vector<Value> values;
  for (const std::string& name : experiment.design.tuned) {
    if (const Value* value = settings.Find(name)) values.push_back(*value);
  }
  return values;
}

std::vector<Value> ValuesAtTheEdge(const ExperimentResults& experiment, const Settings& candidate) {
  std::vector<Value> edges;
  for (const Value& value : TunedValues(experiment, candidate)) {
    const std::optional<double> number = NumberOf(value);
    bool has_lower = false;
    bool has_higher = false;
    for (const ExperimentResults& rival : experiment.candidates) {
      const Value* other = rival.settings.Find(value.name);
      has_lower = has_lower || (other != nullptr && NumberOf(*other) < number);
      has_higher = has_higher || (other != nullptr && NumberOf(*other) > number);
    }
    if (has_lower ? !has_higher : has_higher && number != 0) edges.push_back(value);
  }
  return edges;
}

}  // namespace uelu::statistics
