#include "plugins/reporters/analysis/wording.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <cmath>

#include "plugins/reporters/analysis/warnings.hpp"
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
  if (std::ranges::all_of(experiment.arms, [](const ArmReport& arm) { return arm.done.empty(); }))
    return "No run has finished.";
  const ArmReport* leader = nullptr;
  statistics::Summary best;
  for (const ArmReport& arm : experiment.arms) {
    const statistics::Summary summary = arm.Final(metric.name);
    if (summary.n == 0 || !arm.IsSound() ||
        (leader != nullptr && (summary.mean - best.mean) * direction <= 0))
      continue;
    leader = &arm;
    best = summary;
  }
  // Means compare only if they are of the same seeds, and their comparisons are valid.
  const auto lacks_seeds = [](const ArmReport& arm) { return arm.left_out.missing > 0; };
  if (leader == nullptr || direction == 0 || experiment.arms.size() == 1 ||
      experiment.results->design.IsSequential() ||
      std::ranges::any_of(experiment.arms, lacks_seeds) ||
      std::ranges::any_of(experiment.comparisons, &Comparison::IsWithheld))
    return "";
  const bool all_sound = std::ranges::all_of(experiment.arms, &ArmReport::IsSound);
  return absl::StrCat(Heading(metric), ": the best mean",
                      all_sound ? "" : " with no diverged or unstable run", " is ", leader->label,
                      "’s, ", MeanAndSd(best, metric), " (n = ", best.n, ").");
}

std::string Verdicts(const ExperimentReport& experiment, std::string_view verdict,
                     std::string_view opening) {
  std::vector<std::string> arms;
  for (const Comparison& comparison : experiment.comparisons) {
    if (comparison.verdict != verdict) continue;
    const statistics::Summary& difference = comparison.difference;
    const std::string size =
        difference.n == 0 ? "" : ShownWithSign(difference.mean, experiment.primary) + ", ";
    arms.push_back(absl::StrCat(experiment.arms[comparison.arm].label, " (", size,
                                "n = ", comparison.pairs, ")"));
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

std::string ValuesText(const std::vector<Value>& values) {
  return absl::StrJoin(values, ", ", [](std::string* text, const Value& value) {
    absl::StrAppend(text, OneLine(value.name), " = ", OneLine(ValueText(value)));
  });
}

std::string Describe(const LeftOut& left_out) {
  std::vector<std::string> parts;
  if (left_out.diverged > 0) parts.push_back(absl::StrCat(left_out.diverged, " diverged"));
  if (left_out.failed > 0) parts.push_back(absl::StrCat(left_out.failed, " failed"));
  if (left_out.missing > 0) parts.push_back(absl::StrCat(left_out.missing, " missing"));
  return absl::StrJoin(parts, ", ");
}

std::string Troubles(const ArmReport& arm) {
  std::vector<std::string> parts = {arm.unstable > 0 ? absl::StrCat(arm.unstable, " unstable") : "",
                                    Describe(arm.left_out)};
  std::erase(parts, "");
  return parts.empty() ? "" : absl::StrCat(" (", absl::StrJoin(parts, ", "), ")");
}

std::string VerdictText(const ExperimentReport& experiment, const Comparison& comparison) {
  const bool goes_on =
      comparison.standing && !comparison.standing->HasStopped() && !comparison.IsWithheld();
  return absl::StrCat(comparison.verdict, goes_on ? " so far" : "",
                      Troubles(experiment.arms[comparison.arm]));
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
                                       Verdicts(experiment, "equivalent", "Equivalent to"),
                                       Verdicts(experiment, "inconclusive", "Inconclusive against"),
                                       SeedsLeftOut(experiment)};
  std::erase(findings, "");
  std::ranges::move(Warnings(experiment), std::back_inserter(findings));
  return findings;
}

std::string Method(const StudyReport& study) {
  const auto if_any = [&](auto is_so, const char* text) {
    return std::ranges::any_of(study,
                               [&](const ExperimentReport& e) { return is_so(e.results->design); })
               ? text
               : "";
  };
  const bool sample =
      !study.empty() && study.front().arms.front().deviation == statistics::Deviation::kSample;
  return absl::StrCat(
      "Each activation is compared with the baseline by a two-sided t-test, paired by seed, on the "
      "n seeds that both "
      "finished. The chance of any false verdict in an experiment is held to 5%, and each interval "
      "is widened to the level "
      "at which its comparison was tested. An inconclusive result is not evidence that the two are "
      "equal. ",
      if_any([](const Design& d) { return !d.IsSequential() && d.margin == 0; },
             "With fixed seeds the correction is Holm's, and seeds needed is the number that would "
             "find a difference of the "
             "observed size and spread four times in five. "),
      if_any([](const Design& d) { return d.IsSequential(); },
             "A sequential test looks at planned numbers of seeds, spends its share of the 5% with "
             "the square of that number, "
             "and stops at its first verdict. Stopping early tends to overstate a difference. "),
      if_any([](const Design& d) { return d.margin > 0; },
             "Two activations are equivalent if the interval lies within the margin. "),
      "A diverged or unstable run loses its pair, and a sign test then decides. ",
      if_any([](const Design& d) { return d.seeds_when_reported > 0; },
             "Where seeds changed after a report, an anytime-valid t-test decides, which adds at "
             "most 1% to that chance. "),
      if_any([](const Design& d) { return d.IsTuned(); },
             "In tuning, every activation had the same candidates, on seeds that the comparison "
             "does not use. A verdict is about the settings that were chosen. "),
      "A run is unstable if it ends worse than its best by over a quarter of that best and of its "
      "gain. Time is that of a "
      "training step, relative to the baseline on like hardware, with its 95% interval. ± is the ",
      sample ? "sample" : "population", " standard deviation over seeds.");
}

}  // namespace uelu::reporters
