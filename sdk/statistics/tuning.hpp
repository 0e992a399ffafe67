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

// The final metric with UELU_METRIC_VALIDATION; else one with "val", "valid" or "validation" as a
// word of its name; else the tracking metric. An experiment that has neither has only the primary
// metric to offer.
TuningMetric TuningMetricOf(const Schema& schema);
std::optional<double> TuningScoreOf(const RunResult& run, const Schema& schema);

// Whether the metrics show that the primary one is measured on other data.
bool HasTestSplit(const Schema& schema);

// One arm's tuning runs at one candidate.
struct CandidateScore {
  Summary score{};  // of those that are done
  std::size_t unstable = 0;
  std::size_t diverged = 0;
  std::size_t unfinished = 0;
};

// One for each of the experiment's candidates.
std::vector<CandidateScore> ScoreCandidates(const ExperimentResults& experiment,
                                            std::string_view arm);

// The index of the one with the fewest diverged runs, then the fewest unstable ones, then the best
// mean; the first, on a tie. Empty until every run is finished.
std::optional<std::size_t> ChooseCandidate(std::span<const CandidateScore> scores,
                                           const Schema& schema);

// Empty for a setting that is not a number, nor a text that spells one.
std::optional<double> NumberOf(const Value& value);

// Whether there are several candidates, and no score tells them apart.
bool AllScoreAlike(std::span<const CandidateScore> scores);

// Those of the settings that the experiment tunes, without any that merely follow them.
std::vector<Value> TunedValues(const ExperimentResults& experiment, const Settings& settings);

// Those of a candidate's tuned values that are the grid's lowest or highest, unless that is 0.
std::vector<Value> ValuesAtTheEdge(const ExperimentResults& experiment, const Settings& candidate);

}  // namespace uelu::statistics

#endif  // UELU_SDK_STATISTICS_TUNING_HPP_
