#include "plugins/reporters/analysis/wording.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <cmath>

#include "plugins/reporters/output/text.hpp"
#include "sdk/base/numbers.hpp"
#include "sdk/base/unicode.hpp"

namespace uelu::reporters {
namespace {

std::string WithTrueMinus(const std::string& number) {
  return number.starts_with('-') ? absl::StrCat("−", number.substr(1)) : number;
}

std::string Leader(const ExperimentReport& experiment) {
  const Metric& metric = experiment.primary;
  const int direction = statistics::Direction(metric);
  const ArmReport* leader = nullptr;
  statistics::Summary best;
  for (const ArmReport& arm : experiment.arms) {
    const statistics::Summary summary = arm.Final(metric.name);
    if (summary.n == 0 || (leader != nullptr && (summary.mean - best.mean) * direction <= 0))
      continue;
    leader = &arm;
    best = summary;
  }
  if (leader == nullptr) return "No run has finished.";
  if (direction == 0 || experiment.arms.size() == 1) return "";
  return absl::StrCat(Heading(metric), ": the best mean is ", leader->label, "’s, ",
                      MeanAndSd(best, metric), " (n = ", best.n, ").");
}

std::string Verdicts(const ExperimentReport& experiment, std::string_view verdict,
                     std::string_view opening) {
  std::vector<std::string> arms;
  for (const Comparison& comparison : experiment.comparisons) {
    if (comparison.verdict != verdict) continue;
    const statistics::Summary& difference = comparison.difference;
    const std::string size =
        difference.n == 0 ? "" : ShownWithSign(difference.mean, experiment.primary) + ", ";
    arms.push_back(
        absl::StrCat(experiment.arms[comparison.arm].label, " (", size, "n = ", difference.n, ")"));
  }
  if (arms.empty()) return "";
  return absl::StrCat(opening, " ", experiment.arms[experiment.baseline].label, ": ",
                      absl::StrJoin(arms, ", "), ".");
}

std::string SeedsLeftOut(const ExperimentReport& experiment) {
  std::vector<std::string> arms;
  for (const ArmReport& arm : experiment.arms) {
    if (arm.left_out.total() == 0) continue;
    arms.push_back(absl::StrCat(arm.label, " (", Describe(arm.left_out), ")"));
  }
  return arms.empty() ? "" : absl::StrCat("Seeds with no result: ", absl::StrJoin(arms, ", "), ".");
}

}  // namespace

double ScaleOf(const Metric& metric) { return metric.Is(UELU_METRIC_PERCENT) ? 100 : 1; }

std::string Heading(const Metric& metric) {
  const std::string label = OneLine(metric.label.empty() ? metric.name : metric.label);
  const bool needs_unit = metric.Is(UELU_METRIC_PERCENT) && label.find('%') == std::string::npos;
  return needs_unit ? label + " (%)" : label;
}

std::string Shown(double value, const Metric& metric) {
  const double scaled = value * ScaleOf(metric);
  const int decimals = static_cast<int>(std::clamp<std::int64_t>(metric.decimals, 0, 17));
  return WithTrueMinus(std::abs(scaled) < 1e9 ? absl::StrFormat("%.*f", decimals, scaled)
                                              : absl::StrFormat("%.3g", scaled));
}

std::string ShownWithSign(double value, const Metric& metric) {
  return absl::StrCat(value > 0 ? "+" : "", Shown(value, metric));
}

std::string MeanAndSd(const statistics::Summary& summary, const Metric& metric) {
  if (summary.n == 0) return std::string(kNothing);
  const std::string mean = Shown(summary.mean, metric);
  return summary.n == 1 ? mean : absl::StrCat(mean, " ± ", Shown(summary.sd, metric));
}

std::string Brief(double value) {
  return std::isnan(value) ? "unknown" : WithTrueMinus(absl::StrFormat("%g", value));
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
    absl::StrAppend(text, Symbol(parameter.name), " = ", Brief(parameter.value));
  });
}

std::string ValueText(const Value& value) {
  if (value.type == UELU_TYPE_BOOL) return value.integer != 0 ? "true" : "false";
  if (value.type == UELU_TYPE_INTEGER) return absl::StrCat(value.integer);
  return value.type == UELU_TYPE_NUMBER ? FormatNumber(value.number) : value.text;
}

std::string Describe(const LeftOut& left_out) {
  std::vector<std::string> parts;
  if (left_out.diverged > 0) parts.push_back(absl::StrCat(left_out.diverged, " diverged"));
  if (left_out.failed > 0) parts.push_back(absl::StrCat(left_out.failed, " failed"));
  if (left_out.missing > 0) parts.push_back(absl::StrCat(left_out.missing, " missing"));
  return absl::StrJoin(parts, ", ");
}

std::string SeedRange(const ExperimentReport& experiment) {
  std::size_t fewest = experiment.arms.front().done.size();
  std::size_t most = fewest;
  for (const ArmReport& arm : experiment.arms) {
    fewest = std::min(fewest, arm.done.size());
    most = std::max(most, arm.done.size());
  }
  return fewest == most ? absl::StrCat("n = ", most) : absl::StrCat("n = ", fewest, " to ", most);
}

std::vector<std::string> Findings(const ExperimentReport& experiment) {
  std::vector<std::string> findings = {Leader(experiment),
                                       Verdicts(experiment, "better", "Better than"),
                                       Verdicts(experiment, "worse", "Worse than"),
                                       Verdicts(experiment, "higher", "Higher than"),
                                       Verdicts(experiment, "lower", "Lower than"),
                                       Verdicts(experiment, "inconclusive", "Inconclusive against"),
                                       SeedsLeftOut(experiment)};
  std::erase(findings, "");
  return findings;
}

std::string Method() {
  return "Each activation is compared with the baseline by a two-sided t-test, paired by seed, on "
         "the n seeds that both finished. The p values are adjusted by Holm's method within each "
         "experiment; the 95% intervals are not. A result is inconclusive unless its adjusted p is "
         "below 0.05, which is not evidence that the two are equal. Seeds needed is the number "
         "that would find a difference of the observed size and spread four times in five, after "
         "the correction. Time is relative to the baseline. ± is the population standard "
         "deviation over seeds.";
}

}  // namespace uelu::reporters
