// How an arm differs from the baseline besides its MLP's formula: in other roles, settings and
// size.
#ifndef UELU_PLUGINS_REPORTERS_ANALYSIS_CHANGES_HPP_
#define UELU_PLUGINS_REPORTERS_ANALYSIS_CHANGES_HPP_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plugins/reporters/analysis/study.hpp"

namespace uelu::reporters {

// Whether the two have the same settings before tuning, and the same formulas besides the MLP's.
bool DifferOnlyInTheMlp(const ExperimentResults& results, const Arm& arm, const Arm& baseline);

// Such as "norm = tanh(alpha * z) with alpha = 0.5; optimizer = adamw, not muon". Empty if neither
// the arm nor the baseline has anything but an MLP's formula.
std::string ChangesText(const ExperimentReport& experiment, const ArmReport& arm);

// The ratio of the arm's value to the baseline's, for a fact such as UELU_FACT_STEP_FLOPS. Empty if
// either lacks it.
std::optional<double> RatioOfFact(const ExperimentReport& experiment, const ArmReport& arm,
                                  std::string_view fact);

// The ratio of the arm's length of training to the baseline's. It is 1 unless one of them has its
// own settings.
double RatioOfLength(const ExperimentReport& experiment, const ArmReport& arm);

// Whether the arm has a different number of steps in an epoch than the baseline. Times and FLOPs
// are measured per step, so their ratios then do not hold for a whole run.
bool HasOtherEpochs(const ExperimentReport& experiment, const ArmReport& arm);

// Ratios of sizes that are this near to 1 count as matched.
inline constexpr double kMatchedSize = 0.01;

// Each is one sentence about all the arms that it applies to, or is empty.
std::string WhatDiffers(const ExperimentReport& experiment);
std::string UnequalSizes(const ExperimentReport& experiment);

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_ANALYSIS_CHANGES_HPP_
