#include "plugins/reporters/analysis/wording.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "plugins/reporters/output/text.hpp"
#include "sdk/base/numbers.hpp"
#include "sdk/base/unicode.hpp"

namespace uelu::reporters {
namespace {

std::string WithTrueMinus(const std::string& number) {
  return number.starts_with('-') ? absl::StrCat("−", number.substr(1)) : number;
}

}  // namespace

double ScaleOf(const Metric& metric) { return metric.Is(UELU_METRIC_PERCENT) ? 100 : 1; }

std::string Heading(const Metric& metric) {
  const std::string label = OneLine(metric.label.empty() ? metric.name : metric.label);
  const bool needs_unit = metric.Is(UELU_METRIC_PERCENT) && label.find('%') == std::string::npos;
  return needs_unit ? label + " (%)" : label;
}

std::string HeadingWithDirection(const Metric& metric) {
  const int direction = statistics::Direction(metric);
  if (direction == 0) return Heading(metric);
  const std::string heading = Heading(metric);
  return absl::StrCat(
      heading.ends_with(')') ? heading.substr(0, heading.size() - 1) + "; " : heading + " (",
      direction > 0 ? "higher" : "lower", " is better)");
}

std::string MetricText(double value, const Metric& metric) {
  const double scaled = value * ScaleOf(metric);
  const int decimals = static_cast<int>(std::clamp<std::int64_t>(metric.decimals, 0, 17));
  return WithTrueMinus(std::abs(scaled) < 1e9 ? absl::StrFormat("%.*f", decimals, scaled)
                                              : absl::StrFormat("%.3g", scaled));
}

std::string SignedText(double value, const Metric& metric) {
  return absl::StrCat(value > 0 ? "+" : "", MetricText(value, metric));
}

std::string MeanAndSd(const statistics::Summary& summary, const Metric& metric) {
  if (summary.n == 0) return std::string(kNothing);
  const std::string mean = MetricText(summary.mean, metric);
  return summary.n == 1 ? mean : absl::StrCat(mean, " ± ", MetricText(summary.sd, metric));
}

std::string ShortNumber(double value) {
  return std::isnan(value) ? "unknown" : WithTrueMinus(absl::StrFormat("%g", value));
}

std::string CountText(double count) {
  for (const char* unit : {"", "k", "M", "B"}) {
    if (count < 999.5) return absl::StrFormat("%.3g%s", count, unit);
    count /= 1000;
  }
  return absl::StrFormat("%.3gT", count);
}

std::string Counted(std::size_t count, std::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

std::string ShortLabel(std::string_view text) {
  constexpr std::size_t kLongestLabel = 64;
  return Shorten(OneLine(text), kLongestLabel);
}

std::string IntervalText(const statistics::Interval& interval, const Metric& metric) {
  return absl::StrCat("[", SignedText(interval.low, metric), ", ",
                      SignedText(interval.high, metric), "]");
}

std::string DifferenceText(const ExperimentReport& experiment, const Comparison& comparison) {
  if (comparison.difference.n == 0) return "";
  const Metric& metric = experiment.primary;
  return absl::StrCat(SignedText(comparison.difference.mean, metric),
                      comparison.interval ? " " + IntervalText(*comparison.interval, metric) : "");
}

std::string Symbol(std::string_view parameter) {
  // In the order of Unicode, from α.
  static constexpr std::string_view kLetters[] = {
      "alpha", "beta",   "gamma",   "delta", "epsilon", "zeta",    "eta",  "theta", "iota",
      "kappa", "lambda", "mu",      "nu",    "xi",      "omicron", "pi",   "rho",   "varsigma",
      "sigma", "tau",    "upsilon", "phi",   "chi",     "psi",     "omega"};
  const auto* letter = std::ranges::find(kLetters, parameter);
  if (letter == std::end(kLetters)) return OneLine(parameter);
  std::string symbol;
  AppendCodePoint(U'α' + static_cast<char32_t>(letter - kLetters), symbol);
  return symbol;
}

std::string ParameterValues(const Formula& formula) {
  return absl::StrJoin(formula.parameters, ", ", [](std::string* text, const Parameter& parameter) {
    absl::StrAppend(text, Symbol(parameter.name), " = ", ShortNumber(parameter.value));
  });
}

std::string ValueText(const Value& value) {
  if (value.type == UELU_TYPE_BOOL) return value.integer != 0 ? "true" : "false";
  if (value.type == UELU_TYPE_INTEGER) return absl::StrCat(value.integer);
  return value.type == UELU_TYPE_NUMBER ? FormatNumber(value.number) : value.text;
}

const char* StatusName(std::uint32_t status) {
  if (status == UELU_RUN_DONE) return "done";
  if (status == UELU_RUN_DIVERGED) return "diverged";
  return status == UELU_RUN_FAILED ? "failed" : "missing";
}

std::string Describe(const LeftOut& left_out) {
  std::vector<std::string> parts;
  if (left_out.diverged > 0) parts.push_back(absl::StrCat(left_out.diverged, " diverged"));
  if (left_out.failed > 0) parts.push_back(absl::StrCat(left_out.failed, " failed"));
  if (left_out.missing > 0) parts.push_back(absl::StrCat(left_out.missing, " missing"));
  return absl::StrJoin(parts, ", ");
}

std::string RunProblems(const ArmReport& arm) {
  std::vector<std::string> parts = {arm.unstable > 0 ? absl::StrCat(arm.unstable, " unstable") : "",
                                    Describe(arm.left_out)};
  std::erase(parts, "");
  return parts.empty() ? "" : absl::StrCat(" (", absl::StrJoin(parts, ", "), ")");
}

std::string VerdictText(const ExperimentReport& experiment, const Comparison& comparison) {
  std::string text = comparison.verdict;
  if (comparison.IsTested()) {
    const bool goes_on = comparison.IsStillRunning();
    if (goes_on) text += " so far";
    if (!experiment.results->design.IsTuned()) text += goes_on ? ", as set" : " as set";
  }
  return text + RunProblems(experiment.arms[comparison.arm]);
}

std::string AboutArms(const ExperimentReport& experiment, std::string_view opening,
                      absl::FunctionRef<std::string(const ArmReport&)> remark,
                      std::string_view ending) {
  std::vector<std::string> arms;
  for (const ArmReport& arm : experiment.arms) {
    if (const std::string text = remark(arm); !text.empty())
      arms.push_back(absl::StrCat(arm.label, " (", text, ")"));
  }
  return arms.empty() ? "" : absl::StrCat(opening, absl::StrJoin(arms, ", "), ending);
}

std::string SeedCount(const ExperimentReport& experiment) {
  const auto count = [](const ArmReport& arm) { return arm.done.size(); };
  const auto [fewest, most] = std::ranges::minmax(std::views::transform(experiment.arms, count));
  return absl::StrCat("seeds (n = ", fewest == most ? "" : absl::StrCat(fewest, " to "), most, ")");
}

}  // namespace uelu::reporters
