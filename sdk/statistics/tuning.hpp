// Choosing each arm's settings from its tuning runs.
#ifndef UELU_SDK_STATISTICS_TUNING_HPP_
#define UELU_SDK_STATISTICS_TUNING_HPP_

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <uelu/results.hpp>
#include <vector>

#include "sdk/statistics/student.hpp"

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

// Whether the metrics' names and flags show that tuning and the comparison use different data.
bool HasTestSplit(const Schema& schema);

// One arm's tuning runs at one candidate.
struct CandidateScore {
  Summary score{};  // over the runs that are done
  std::size_t unstable = 0;
  std::size_t diverged = 0;
  std::size_t unfinished = 0;
};

// The arm's score at each of the experiment's candidates.
std::vector<CandidateScore> ScoreCandidates(const ExperimentResults& experiment,
                                            std::string_view arm);

// The index of the candidate with the fewest diverged runs, then the fewest unstable ones, then the
// best mean; the first, on a tie. Empty until every run is finished.
std::optional<std::size_t> ChooseCandidate(std::span<const CandidateScore> scores,
                                           const Schema& schema);

// A setting's value as a number. Empty unless it is a number, or a text that spells one.
std::optional<double> NumberOf(const Value& value);

// Whether there are several candidates, and no score tells them apart.
bool AllScoreAlike(std::span<const CandidateScore> scores);

// The values of the settings that the experiment tunes, without those that are derived from them.
std::vector<Value> TunedValues(const ExperimentResults& experiment, const Settings& settings);

// The candidate's tuned values that are their grid's highest, or its lowest unless that is 0.
std::vector<Value> ValuesAtTheEdge(const ExperimentResults& experiment, const Settings& candidate);

}  // namespace uelu::statistics

#endif  // UELU_SDK_STATISTICS_TUNING_HPP_
