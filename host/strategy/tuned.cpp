// The strategy of tuning: each arm at the candidates that its tuner asks for, and then at its best.
#include <absl/strings/str_cat.h>

#include <memory>

#include "host/strategy/strategy.hpp"
#include "host/study/candidates.hpp"
#include "host/study/setting_text.hpp"
#include "host/study/tuning.hpp"

namespace uelu::host {

std::optional<ArmSpec> ProposeTuning(const PlannedExperiment& experiment,
                                     const ExperimentResults& results, ArmSpec arm,
                                     Proposal& proposal) {
  const ArmTuning tuning = TuneArm(
      experiment.spec, results,
      {.name = arm.name, .formula = arm.formula, .tuned = arm.tuned, .settings = arm.settings});
  arm.tuned = {};
  const auto untuned = std::make_shared<ArmSpec>(arm);
  untuned->seeds = {};
  for (const auto& [values, seed] : tuning.runs) {
    proposal.trials.push_back(
        {std::make_shared<const ExperimentSpec>(CandidateAt(experiment, values)), untuned, seed});
  }
  if (!tuning.choice) return std::nullopt;

  arm.tuned = TunedSettingsAt(experiment, *tuning.choice);
  if (results.Find(arm.name)->runs.empty()) {
    proposal.remarks.push_back(absl::StrCat(
        experiment.spec.name, " ", arm.name, ": tuning chose ", FormatValues(*tuning.choice),
        " in ", tuning.runs.size(), tuning.runs.size() == 1 ? " run" : " runs",
        tuning.fault.empty() ? "" : "\n  Its verdicts are withheld: its ", tuning.fault));
  }
  return arm;
}

}  // namespace uelu::host
