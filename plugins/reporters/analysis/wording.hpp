// Values and verdicts as plain Unicode text, which each output format then escapes.
#ifndef UELU_PLUGINS_REPORTERS_ANALYSIS_WORDING_HPP_
#define UELU_PLUGINS_REPORTERS_ANALYSIS_WORDING_HPP_

#include <absl/functional/function_ref.h>

#include <string>
#include <string_view>
#include <vector>

#include "plugins/reporters/analysis/study.hpp"

namespace uelu::reporters {

inline constexpr std::string_view kNothing = "–";

// What a metric's values are multiplied by to be shown: 100 for a percentage.
double ScaleOf(const Metric& metric);

// "Test accuracy (%)".
std::string Heading(const Metric& metric);

// "Test accuracy (%; higher is better)".
std::string HeadingWithDirection(const Metric& metric);

// A value with the metric's scale and decimals, and a true minus sign. SignedText shows a + too.
std::string MetricText(double value, const Metric& metric);
std::string SignedText(double value, const Metric& metric);

// "50.87 ± 0.77", with no ± for one seed.
std::string MeanAndSd(const statistics::Summary& summary, const Metric& metric);

// A number to six figures. NaN, which an imported study's parameter may be, is "unknown".
std::string ShortNumber(double value);

// A count to three figures: "512", "107k" or "1.02M".
std::string CountText(double count);

// "1 run", or "3 runs".
std::string Counted(std::size_t count, std::string_view noun);

// A user's name or label, in one line that is short enough for a table.
std::string ShortLabel(std::string_view text);
// The ShortLabel of an arm's or an experiment's label or, if it has none, of its name.
std::string LabelOf(const auto& named) {
  return ShortLabel(named.label.empty() ? named.name : named.label);
}

// "[−0.0100, +0.0040]".
std::string IntervalText(const statistics::Interval& interval, const Metric& metric);
// "−0.0030 [−0.0100, +0.0040]", or as much of that as the comparison has.
std::string DifferenceText(const ExperimentReport& experiment, const Comparison& comparison);

// "β" for "beta", and so on; any other name as it is.
std::string Symbol(std::string_view parameter);

// "β = 1.25, γ = 1".
std::string ParameterValues(const Formula& formula);

// A setting's value.
std::string ValueText(const Value& value);

// "done", "diverged" or "failed" for a UELU_RUN_* status, or "missing" for an unfinished run.
const char* StatusName(std::uint32_t status);

// "1 diverged, 2 missing"; empty if no seed was left out.
std::string Describe(const LeftOut& left_out);
// An arm's unstable and left-out runs, to append to a cell: " (1 unstable, 1 diverged)", or empty.
std::string RunProblems(const ArmReport& arm);
// "better", "worse as set", or "inconclusive so far (1 failed)".
std::string VerdictText(const ExperimentReport& experiment, const Comparison& comparison);

// A sentence such as "OPENING ReLU (REMARK), SiLU (REMARK)." It leaves out the arms whose remark is
// empty, and is empty itself if all are.
std::string AboutArms(const ExperimentReport& experiment, std::string_view opening,
                      absl::FunctionRef<std::string(const ArmReport&)> remark,
                      std::string_view ending = ".");

// "seeds (n = 5)", or "seeds (n = 3 to 5)" if the arms differ.
std::string SeedCount(const ExperimentReport& experiment);

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_ANALYSIS_WORDING_HPP_
