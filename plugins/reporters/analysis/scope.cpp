#include "plugins/reporters/analysis/scope.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "plugins/reporters/analysis/wording.hpp"
#include "plugins/reporters/output/text.hpp"
#include "sdk/base/precision.hpp"
#include "sdk/formula/graph/roles.hpp"
#include "sdk/formula/scale/gains.hpp"

namespace uelu::reporters {
namespace {

// "on 1.02M tokens in 500 steps", "for 20 epochs", or "up to round 12"; empty if no run is done.
std::string AmountOfTraining(const ExperimentResults& results, const ArmReport& baseline) {
  const std::string& unit = results.schema.step_name;
  const std::optional<double> last =
      baseline.done.empty() ? std::nullopt
                            : statistics::LastStep(*baseline.done.front(), results.schema);
  if (!last || !std::isfinite(*last)) return "";
  const Settings settings = SettingsOf(results, *baseline.arm);
  const auto number = [&](std::string_view setting) {
    return NumericSetting(settings, setting).value_or(0);
  };
  const std::string count = ShortNumber(*last);
  if (unit == "epoch") {
    const double images = number("train_size");
    return absl::StrCat(
        "for ", count, *last == 1 ? " epoch" : " epochs",
        images > 0 ? absl::StrCat(" on at most ", CountText(images), " images") : "");
  }
  // A script may count its steps or its batches in any way.
  const bool is_text = unit == "iteration" && results.settings.Find("command") == nullptr;
  const double tokens = is_text ? *last * number("batch_size") * number("block_size") : 0;
  return tokens > 0 ? absl::StrCat("on ", CountText(tokens), " tokens in ", count, " steps")
                    : absl::StrCat("up to ", OneLine(unit), " ", count);
}

// Such as ", in bf16". Empty for a training loop that is not ours.
std::string InItsPrecision(const ExperimentResults& results, const ArmReport& baseline) {
  const std::string precision = PrecisionOf(SettingsOf(results, *baseline.arm));
  if (precision.empty()) return "";
  const bool is_earlier = !baseline.done.empty() &&
                          std::ranges::count(baseline.done.front()->facts,
                                             Value::Text(kRoundingFact, kRoundsOnlyFactors)) > 0;
  return absl::StrCat(", in ", is_earlier ? "an earlier release’s " : "", precision);
}

}  // namespace

std::string ModelAndData(const ExperimentReport& experiment) {
  const ExperimentResults& results = *experiment.results;
  const ArmReport& baseline = experiment.arms[experiment.baseline];
  std::vector<std::string> model;
  if (const std::optional<double> parameters = baseline.Fact(UELU_FACT_PARAMETERS))
    model.push_back(absl::StrCat("has ", CountText(*parameters), " parameters"));
  if (const std::string amount = AmountOfTraining(results, baseline); !amount.empty())
    model.push_back("trains " + amount + InItsPrecision(results, baseline));

  std::vector<std::string> sentences;
  if (!model.empty()) sentences.push_back("The model " + absl::StrJoin(model, ", and ") + ".");
  if (!results.dataset.description.empty())
    sentences.push_back("Data: " + OneLine(results.dataset.description) + ".");
  return absl::StrJoin(sentences, " ");
}

std::string UncontrolledRoles(const ExperimentReport& experiment) {
  const Arm& baseline = *experiment.arms[experiment.baseline].arm;
  const auto differs_in_a_role = [&](const Comparison& c) {
    return c.IsDecided() && !formula::AreSame(experiment.arms[c.arm].arm->roles, baseline.roles);
  };
  return std::ranges::none_of(experiment.comparisons, differs_in_a_role)
             ? ""
             : "Only the MLP’s formula has gains, so a verdict on another role is about its "
               "formula at the scale that it is written with.";
}

std::string WhatWasNotControlled(const ExperimentReport& experiment) {
  const ExperimentResults& results = *experiment.results;
  if (std::ranges::none_of(experiment.comparisons, &Comparison::IsTested)) return "";
  if (!results.design.IsTuned()) {
    return "As set: nothing was tuned, so a verdict may measure how the rate and scale suit an "
           "activation, and not its shape.";
  }
  if (std::ranges::count(results.design.tuned, formula::kInputGain) == 0) {
    return "Scale was not controlled: input_gain was not tuned, so a verdict may measure an "
           "activation’s scale and not its shape.";
  }
  const Value* matches = results.settings.Find(formula::kMatchOutput);
  return matches != nullptr && matches->integer != 0
             ? ""
             : "The output’s scale was not controlled, since match_output is off.";
}

}  // namespace uelu::reporters
