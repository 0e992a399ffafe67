#include "plugins/reporters/analysis/rescaling.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include <algorithm>
#include <cmath>
#include <uelu/scalar.hpp>

#include "plugins/reporters/analysis/changes.hpp"
#include "plugins/reporters/output/text.hpp"
#include "sdk/formula/graph/check.hpp"
#include "sdk/formula/graph/operations.hpp"
#include "sdk/formula/graph/parameters.hpp"
#include "sdk/formula/scale/gains.hpp"
#include "sdk/formula/scale/nearest.hpp"

namespace uelu::reporters {
namespace {

// An imported arm may have no nodes, or a parameter whose value is not known.
bool HasKnownFormula(const Arm& arm) {
  const auto is_known = [](const Parameter& parameter) { return std::isfinite(parameter.value); };
  return formula::Check(arm.formula).ok() && std::ranges::all_of(arm.formula.parameters, is_known);
}

// Each parameter as training left it: a learned one is its mean over sites, channels and seeds.
std::optional<std::vector<double>> TrainedValues(const ArmReport& arm) {
  constexpr std::int64_t kSteps = 2;  // a schedule ends at the same value for any number
  std::vector<double> values;
  for (const Parameter& parameter : arm.arm->formula.parameters) {
    if (parameter.kind != UELU_PARAMETER_TRAINABLE) {
      values.push_back(formula::ScheduledValue(parameter, kSteps, kSteps));
      continue;
    }
    const statistics::Summary learned = arm.Final(absl::StrCat(kTrainablePrefix, parameter.name));
    if (learned.n == 0 || !std::isfinite(learned.mean)) return std::nullopt;
    values.push_back(learned.mean);
  }
  return values;
}

// "0.5 * gelu(2 * z)", in the syntax of a formula, with gains to that many figures.
std::string RescalingText(const formula::Rescaling& rescaling, const Arm& baseline, int figures) {
  const auto times = [figures](double gain, std::string_view term) {
    // A limit such as ReLU's has a gain of 1024, which reads better than 1.02e+03.
    const std::string factor =
        absl::StrFormat("%.*g", figures + (std::abs(gain) < 999 ? 0 : 1), gain);
    return absl::StrCat(factor == "1" ? "" : factor == "-1" ? "-" : factor + " * ", term);
  };
  std::string inputs = times(rescaling.input, rescaling.swapped ? "u" : "z");
  if (formula::IsGated(baseline.formula))
    absl::StrAppend(&inputs, ", ", times(rescaling.second_input, rescaling.swapped ? "z" : "u"));
  return times(rescaling.output, absl::StrCat(OneLine(baseline.name), "(", inputs, ")"));
}

// The arm's formula in terms of the baseline's, or empty if it is not a rescaling of it. This uses
// the formulas as written, without their gains, so that the user recognises the answer.
std::string ExactRescaling(const Arm& arm, const Arm& baseline) {
  if (!formula::IsRescaling(arm.formula, baseline.formula)) return "";
  const std::optional<formula::Rescaling> rescaling =
      formula::NearestRescaling(arm.formula, formula::InitialValues(arm.formula), baseline.formula,
                                formula::InitialValues(baseline.formula));
  if (!rescaling) return OneLine(baseline.name) + " rescaled";
  const bool changes = std::ranges::any_of(
      arm.formula.parameters, [](const Parameter& p) { return p.kind != UELU_PARAMETER_FIXED; });
  return RescalingText(*rescaling, baseline, 4) +
         (changes ? " at the start, and stays a rescaling of it" : "");
}

// The distance depends on the scale of the inputs, so the arm has the gains that it trained with.
std::optional<NearestBaseline> NearestTo(const ExperimentResults& results, const ArmReport& arm,
                                         const ArmReport& baseline) {
  const absl::StatusOr<formula::Gains> gains =
      formula::GainsOf(arm.arm->formula, SettingsOf(results, *arm.arm));
  const std::optional<std::vector<double>> values = TrainedValues(arm);
  const std::optional<std::vector<double>> baseline_values = TrainedValues(baseline);
  if (arm.done.empty() || !gains.ok() || !values || !baseline_values) return std::nullopt;
  const std::optional<formula::Rescaling> nearest =
      formula::NearestRescaling(formula::WithGains(arm.arm->formula, *gains), *values,
                                baseline.arm->formula, *baseline_values);
  if (!nearest) return std::nullopt;
  return NearestBaseline{nearest->input, nearest->output, nearest->distance,
                         RescalingText(*nearest, *baseline.arm, 3)};
}

}  // namespace

void FindRescalings(bool detect, ExperimentReport& experiment) {
  const ArmReport& baseline = experiment.arms[experiment.baseline];
  if (!HasKnownFormula(*baseline.arm)) return;
  for (ArmReport& arm : experiment.arms) {
    if (&arm == &baseline || !HasKnownFormula(*arm.arm) ||
        !DifferOnlyInTheMlp(*experiment.results, *arm.arm, *baseline.arm))
      continue;
    if (detect) arm.rescaling = ExactRescaling(*arm.arm, *baseline.arm);
    arm.nearest = NearestTo(*experiment.results, arm, baseline);
  }
}

std::vector<std::string> NearestFindings(const ExperimentReport& experiment) {
  std::vector<std::string> sentences;
  for (const ArmReport& arm : experiment.arms) {
    if (!arm.nearest || !arm.rescaling.empty()) continue;
    const double percent = 100 * arm.nearest->distance;
    sentences.push_back(
        absl::StrFormat("%s, as trained, is %.*f%% away from %s, the nearest rescaled %s.",
                        arm.label, percent < 1 ? 2 : 1, percent, arm.nearest->text,
                        experiment.arms[experiment.baseline].label));
  }
  return sentences;
}

}  // namespace uelu::reporters
