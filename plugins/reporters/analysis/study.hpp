// A study's results, with what every part of a report needs to know about them.
#ifndef UELU_PLUGINS_REPORTERS_ANALYSIS_STUDY_HPP_
#define UELU_PLUGINS_REPORTERS_ANALYSIS_STUDY_HPP_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <uelu/results.hpp>
#include <utility>
#include <vector>

#include "sdk/statistics/outcome.hpp"
#include "sdk/statistics/student.hpp"
#include "sdk/statistics/tuning.hpp"
#include "sdk/statistics/verdict.hpp"
#include "sdk/statistics/worth.hpp"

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

// The b * baseline(a * z) that is nearest to an activation as it was trained.
struct NearestBaseline {
  double input_gain = 1;
  double output_gain = 1;
  double distance = 0;  // the RMS of the residual, divided by the activation's RMS
  std::string text{};   // such as "0.98 * gelu(1.1 * z)"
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
  std::optional<std::size_t> chosen{};                   // the candidate that tuning chose
  // The arm's formula in terms of the baseline's, if the two differ only in scale; else empty.
  std::string rescaling{};
  std::optional<NearestBaseline> nearest{};

  bool IsHealthy() const { return left_out.diverged + unstable == 0; }

  // A final metric's mean and standard deviation, over the finished runs that recorded it.
  statistics::Summary Final(std::string_view metric) const { return Final(metric, deviation); }
  statistics::Summary Final(std::string_view metric, statistics::Deviation kind) const;
  // A numeric fact that its finished runs share, such as the model's size.
  std::optional<double> Fact(std::string_view name) const;
};

// The ratio of an arm's time per training step to the baseline's.
struct StepTime {
  double ratio = 1;
  std::optional<statistics::Interval> interval{};  // 95%, from two pairs or more
};

// The compute that an arm needs to reach the baseline's result, as a ratio to the baseline's.
struct Worth {
  // The ratio that the baseline's curve gives for the arm's result, whatever the arm's own cost.
  std::optional<statistics::Estimate> on_curve{};
  std::optional<statistics::Estimate> by_compute{};  // in steps, or in FLOPs if `counts_flops`
  std::optional<statistics::Estimate> by_time{};
  std::string why_none{};  // if there are runs at other lengths, but they give no ratio
  bool counts_flops = false;
};

// What an inconclusive comparison would need, if its difference and spread stay as observed.
struct Outlook {
  std::optional<std::int64_t> seeds{};     // in a new study; empty if over kMostSeedsToAdvise
  std::optional<std::int64_t> if_added{};  // in all, if seeds are added to this study's fixed ones
  // In a new study whose tuning had no error. Empty unless that error more than doubles `seeds`.
  std::optional<std::int64_t> if_tuned_exactly{};
};

// An arm's run, and the baseline's with the same seed.
using RunPair = std::pair<const RunResult*, const RunResult*>;

// An arm against the baseline. All its numbers come from the same seeds: those that both finished
// or, in a sequential test, those of the last look. A Summary is empty (n = 0) if a run that it
// needs diverged.
struct Comparison {
  std::size_t arm = 0;
  std::size_t pairs = 0;
  std::vector<RunPair> runs{};              // of the pairs that have a difference
  statistics::Summary own{};                // the arm's deciding metric
  statistics::Summary difference{};         // arm minus baseline
  std::optional<statistics::TTest> test{};  // empty if a sign test decides
  std::optional<double> p_value{};          // of the test that decides
  std::optional<double> p_holm{};
  std::optional<std::size_t> wins{};           // empty if the metric has no better direction
  double tuning_error = 0;                     // of both arms together
  std::optional<std::int64_t> seeds_needed{};  // at the strictest step of Holm's correction
  std::optional<std::int64_t> seeds_needed_uncorrected{};
  std::optional<StepTime> step_time{};
  // "better", "worse", "equivalent", "inconclusive", "withheld" or "rescaled"; "higher" or "lower"
  // if there is no better direction.
  std::string verdict = "inconclusive";
  std::string reason{};                            // why it is withheld or rescaled
  bool seeds_changed = false;                      // after a report on this comparison
  std::optional<double> level{};                   // of significance, after every correction
  std::optional<statistics::Interval> interval{};  // at that level, so it agrees with the verdict
  std::optional<statistics::Standing> standing{};  // of a sequential test
  std::size_t most_looks = 0;
  Worth worth{};
  std::optional<Outlook> outlook{};  // if it is inconclusive, and a t-test decides

  bool IsWithheld() const { return verdict == "withheld"; }
  bool IsRescaled() const { return verdict == "rescaled"; }
  // Whether the verdict comes from a test, whatever that found.
  bool IsTested() const { return !IsWithheld() && !IsRescaled(); }
  // Whether it is a sequential test that has looks left to take.
  bool IsStillRunning() const { return standing && !standing->HasStopped(); }
  bool IsDecided() const { return IsTested() && verdict != "inconclusive"; }
};

struct ExperimentReport {
  const ExperimentResults* results = nullptr;
  std::string label;
  std::string caveat{};  // such as "synthetic data, dry run"; or empty
  Metric primary{};      // the deciding metric; nameless if there is no final metric
  std::vector<ArmReport> arms{};
  std::size_t baseline = 0;
  std::string absent_baseline{};  // the baseline that was asked for, if no arm has that name
  std::vector<Comparison> comparisons{};
  // The arms with no result yet, which the tables and statistics leave out.
  std::vector<ArmReport> waiting{};
  std::optional<statistics::LengthCurve> length_curve{};  // the baseline's, which gives each Worth
  bool confirms_a_search = false;
  // LeadersOf sets these: the report that this one was cut from, and the arms that only it has.
  const ExperimentReport* whole = nullptr;
  std::vector<const ArmReport*> unshown{};

  // The report with every arm, for what must not depend on which are shown.
  const ExperimentReport& Whole() const { return whole == nullptr ? *this : *whole; }
  // The label, and any caveat.
  std::string Title() const;
  // "tuned", or "as set" if every arm ran with the protocol's own settings.
  std::string_view Basis() const { return results->design.IsTuned() ? "tuned" : "as set"; }
  // The arm's comparison with the baseline, or null for the baseline itself.
  const Comparison* ComparisonOf(const ArmReport& arm) const;
  // Whether the arm is better than the baseline, with no run that diverged or was unstable.
  bool Wins(const ArmReport& arm) const;
};

// It holds pointers into the request, which must outlive it. Each experiment has an arm or more.
using StudyReport = std::vector<ExperimentReport>;

// The settings that Analyze and the figures read, which the `paper` and `html` reporters declare.
std::vector<Setting> SharedSettings();
// The most activations that a table or a figure shows.
std::size_t MostArms(const Settings& settings);

// Such as "synthetic data, dry run", from the UELU_RESULTS_* and UELU_DATASET_* flags; or empty.
std::string Caveat(std::uint32_t results_flags, std::uint32_t dataset_flags);

StudyReport Analyze(const ReportRequest& request);

// The number of distinct arm names in the study, including arms that are waiting or not shown.
std::size_t CountActivations(const StudyReport& study);

// The comparison's difference and interval, signed so that more is better. Empty if it has no
// interval, or the metric has no better direction.
std::optional<statistics::Estimate> LeadOf(const ExperimentReport& experiment, const Comparison& c);

// The settings that the arm ran with: the experiment's, its own, and those that tuning chose.
Settings SettingsOf(const ExperimentResults& results, const Arm& arm);

inline std::vector<RoleFormula> FormulasOf(const Arm& arm) {
  return AllFormulas(arm.formula, arm.roles);
}

// Null if the arm has no formula for that role.
const Formula* FormulaOf(const Arm& arm, std::string_view role);

// The parameters of all its formulas, under the names that its runs' tables give them.
std::vector<Parameter> ParametersOf(const Arm& arm);

// Empty if there is no such setting, or it is not a number.
std::optional<double> NumericSetting(const Settings& settings, std::string_view name);

// Empty if the run did not record that fact, or it is not a number.
std::optional<double> NumericFact(const RunResult& run, std::string_view name);

// The columns that runs recorded in a table, in order of first appearance.
std::vector<std::string> RecordedColumns(const ExperimentResults& results, std::string_view table);

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_ANALYSIS_STUDY_HPP_
