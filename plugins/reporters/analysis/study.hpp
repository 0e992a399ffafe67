// A study's results, with what every part of a report needs to know about them.
#ifndef UELU_PLUGINS_REPORTERS_ANALYSIS_STUDY_HPP_
#define UELU_PLUGINS_REPORTERS_ANALYSIS_STUDY_HPP_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <uelu/results.hpp>
#include <vector>

#include "sdk/statistics/outcome.hpp"
#include "sdk/statistics/student.hpp"
#include "sdk/statistics/tuning.hpp"
#include "sdk/statistics/verdict.hpp"

namespace uelu::reporters {

// Columns whose meaning abi/experiment.h fixes.
inline constexpr std::string_view kTrainablePrefix = "trainable_";
inline constexpr std::string_view kDynamicPrefix = "dynamic_";
inline constexpr std::string_view kTotalSeconds = "total_seconds";
inline constexpr std::string_view kRegionColumns[] = {"closed_fraction", "transition_fraction",
                                                      "open_fraction"};

// How many of an experiment's seeds gave an arm no result, by cause.
struct LeftOut {
  std::size_t diverged = 0;
  std::size_t failed = 0;
  std::size_t missing = 0;  // not finished, or run only with other arms

  std::size_t total() const { return diverged + failed + missing; }
};

struct ArmReport {
  const Arm* arm = nullptr;
  std::string label;       // one line, and unique within the experiment
  std::size_t colour = 0;  // an index for ArmStyle; the same in every experiment
  std::vector<const RunResult*> done{};
  LeftOut left_out{};
  std::size_t unstable = 0;  // how many of the `done` runs are unstable
  statistics::Deviation deviation = statistics::Deviation::kSample;  // for ± and for bands
  statistics::Deviation column_deviation = statistics::Deviation::kPopulation;  // for `*_std`
  std::vector<statistics::CandidateScore> candidates{};  // one for each tuning candidate
  std::optional<std::size_t> chosen{};                   // the index of the one that it runs at

  bool IsHealthy() const { return left_out.diverged + unstable == 0; }

  // A final metric's mean and standard deviation, over the finished runs that recorded it.
  statistics::Summary Final(std::string_view metric) const { return Final(metric, deviation); }
  statistics::Summary Final(std::string_view metric, statistics::Deviation kind) const;
  // A numeric fact that its finished runs share, such as the model's size.
  std::optional<double> Fact(std::string_view name) const;
};

// The time of an arm's training step over the baseline's.
struct StepTime {
  double ratio = 1;
  std::optional<statistics::Interval> interval{};  // 95%, from two pairs or more
};

// An arm against the baseline. All its numbers come from the same seeds: those that both finished
// or, in a sequential test, those of the last look. If a run diverged, its mean is empty (n = 0).
struct Comparison {
  std::size_t arm = 0;
  std::size_t pairs = 0;
  statistics::Summary own{};                // the arm's deciding metric
  statistics::Summary difference{};         // arm minus baseline
  std::optional<statistics::TTest> test{};  // empty if a sign test decides
  std::optional<double> p_value{};          // of the test that decides
  std::optional<double> p_holm{};
  std::optional<std::size_t> wins{};           // empty if the metric has no better direction
  std::optional<std::int64_t> seeds_needed{};  // at the strictest step of Holm's correction
  std::optional<std::int64_t> seeds_needed_uncorrected{};
  std::optional<StepTime> step_time{};
  // "better", "worse", "equivalent", "inconclusive" or "withheld"; "higher" or "lower" if there is
  // no better direction.
  std::string verdict = "inconclusive";
  std::string reason{};                            // why the verdict is withheld, if it is
  bool seeds_changed = false;                      // after a report on this comparison
  std::optional<double> level{};                   // of significance, after every correction
  std::optional<statistics::Interval> interval{};  // at that level, so it agrees with the verdict
  std::optional<statistics::Standing> standing{};  // of a sequential test
  std::size_t most_looks = 0;

  bool IsWithheld() const { return !reason.empty(); }
};

struct ExperimentReport {
  const ExperimentResults* results = nullptr;
  std::string label;
  std::string caveat{};  // such as "synthetic data, dry run"; or empty
  Metric primary{};      // nameless if the experiment has no final metric
  std::vector<ArmReport> arms{};
  std::size_t baseline = 0;
  std::string absent_baseline{};  // the baseline that was asked for, if no arm has that name
  std::vector<Comparison> comparisons{};
  // The arms with no result yet, which the tables and statistics leave out.
  std::vector<ArmReport> waiting{};

  // The label, and any caveat.
  std::string Title() const;
  // The arm's comparison with the baseline, or null for the baseline itself.
  const Comparison* ComparisonOf(const ArmReport& arm) const;
  // Whether the arm is better than the baseline, with no run that diverged or was unstable.
  bool Wins(const ArmReport& arm) const;
};

// It holds pointers into the request, which must outlive it. Each experiment has an arm or more.
using StudyReport = std::vector<ExperimentReport>;

// The settings that Analyze and the figures read, which each shipped reporter declares.
std::vector<Setting> SharedSettings();

StudyReport Analyze(const ReportRequest& request);

// Empty if the run did not record that fact, or it is not a number.
std::optional<double> NumericFact(const RunResult& run, std::string_view name);

// Whether the curve's `seconds` is the time since training began, or since the row before.
bool HasCumulativeSeconds(const Schema& schema);

// The columns that runs recorded in a table, in order of first appearance.
std::vector<std::string> RecordedColumns(const ExperimentResults& results, std::string_view table);

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_ANALYSIS_STUDY_HPP_
