// Scoring an experiment's tuning runs. tuner.hpp chooses among them.
#ifndef UELU_SDK_STATISTICS_TUNING_HPP_
#define UELU_SDK_STATISTICS_TUNING_HPP_

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <uelu/results.hpp>
#include <vector>

#include "sdk/statistics/student.hpp"
#include "sdk/statistics/survey.hpp"

namespace uelu::statistics {

// What the candidates are scored by.
struct TuningMetric {
  Metric metric;
  bool from_curve = false;  // read at the scored checkpoint, and not from the final row
};

// The first of these that the schema has: a final metric with UELU_METRIC_VALIDATION, one with
// "val", "valid" or "validation" as a word of its name, the tracking metric, and the primary one.
TuningMetric TuningMetricOf(const Schema& schema);
std::optional<double> TuningScoreOf(const RunResult& run, const Schema& schema);

// Empty for a run that is not finished. One whose score is not finite has diverged.
std::optional<Observation> ObservationOf(const RunResult& run, const Schema& schema);

// Whether the metrics' names and flags show that tuning and the comparison use different data.
bool HasTestSplit(const Schema& schema);

// One arm's tuning runs at one candidate. All its counts are 0 if the arm was not tried there.
struct CandidateScore {
  Summary score{};  // over the runs that are done
  std::size_t unstable = 0;
  std::size_t diverged = 0;
  std::size_t unfinished = 0;

  bool WasTried() const { return score.n + diverged + unfinished > 0; }
};

// The arm's score at each of the experiment's candidates.
std::vector<CandidateScore> ScoreCandidates(const ExperimentResults& experiment,
                                            std::string_view arm);

// A setting's value as a number. Empty unless it is a number, or a text that spells one.
std::optional<double> NumberOf(const Value& value);

// The values of the settings that the experiment tunes, without those that are derived from them.
std::vector<Value> TunedValues(const ExperimentResults& experiment, const Settings& settings);

// Whether any tuned number of the arm is the highest at which it was tried, or the lowest unless
// that is 0.
bool IsAtTheEdge(const ExperimentResults& experiment, const Arm& arm);

}  // namespace uelu::statistics

#endif  // UELU_SDK_STATISTICS_TUNING_HPP_
