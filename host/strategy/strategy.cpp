#include "host/strategy/strategy.hpp"

#include <iterator>
#include <span>
#include <utility>

namespace uelu::host {

Proposal DueTrials(const PlannedExperiment& experiment, const ExperimentResults& results) {
  const Design& design = experiment.spec.design;
  const auto spec = std::make_shared<const ExperimentSpec>(experiment.spec);
  std::map<std::string, SeedCount> counts;
  if (design.IsSequential()) counts = CountSequentialSeeds(experiment.arms, results);
  Proposal proposal{.trials = TuningTrials(experiment), .is_complete = !design.IsSequential()};
  std::vector<std::vector<Trial>> by_seed;
  for (const ArmSpec& planned : experiment.arms) {
    std::optional<ArmSpec> ready =
        design.IsTuned() ? TunedArm(experiment, results, planned) : planned;
    proposal.is_complete = proposal.is_complete && ready;
    if (!ready) continue;
    const auto arm = std::make_shared<const ArmSpec>(*std::move(ready));
    if (design.IsTuned() && results.Find(arm->name)->runs.empty()) {
      proposal.remarks.push_back(
          absl::StrCat(spec->name, " ", arm->name, ": ", DescribeChoice(results, *arm)));
    }
    const std::span seeds = design.IsSequential()
                                ? std::span(design.seeds).first(counts.at(arm->name).due)
                                : std::span(arm->seeds);
    by_seed.resize(std::max(by_seed.size(), seeds.size()));
    for (std::size_t i = 0; i < seeds.size(); ++i) by_seed[i].push_back({spec, arm, seeds[i]});
  }
  for (const std::vector<Trial>& trials : by_seed)
    std::ranges::copy(trials, std::back_inserter(proposal.trials));
  return proposal;
}

}  // namespace uelu::host
