#include "host/strategy/strategy.hpp"

#include <iterator>
#include <span>
#include <utility>

#include "host/study/candidates.hpp"

namespace uelu::host {
namespace {

std::vector<Trial> TrialsAtOtherLengths(const ExperimentSpec& spec, ArmSpec baseline) {
  if (baseline.settings.Find(spec.lengths.setting) != nullptr) return {};
  std::vector<std::int64_t> seeds = std::exchange(baseline.seeds, {});
  if (spec.design.IsSequential()) seeds = spec.design.seeds;
  seeds.resize(std::min<std::size_t>(
      kSeedsOfALength, spec.design.IsSequential() ? spec.design.first_look : seeds.size()));
  const auto arm = std::make_shared<const ArmSpec>(std::move(baseline));
  std::vector<Trial> trials;
  for (ExperimentSpec& length : OtherLengthsOf(spec)) {
    const auto experiment = std::make_shared<const ExperimentSpec>(std::move(length));
    for (const std::int64_t seed : seeds) trials.push_back({experiment, arm, seed});
  }
  return trials;
}

}  // namespace

Proposal DueTrials(const PlannedExperiment& experiment, const ExperimentResults& results) {
  const Design& design = experiment.spec.design;
  const auto spec = std::make_shared<const ExperimentSpec>(experiment.spec);
  std::map<std::string, SeedCount> counts;
  if (design.IsSequential()) counts = CountSequentialSeeds(experiment.arms, results);
  Proposal proposal{.is_complete = !design.IsSequential()};
  std::vector<std::vector<Trial>> by_seed;
  std::vector<Trial> at_other_lengths;
  for (const ArmSpec& planned : experiment.arms) {
    std::optional<ArmSpec> ready =
        design.IsTuned() ? ProposeTuning(experiment, results, planned, proposal) : planned;
    proposal.is_complete = proposal.is_complete && ready;
    if (!ready) continue;
    const auto arm = std::make_shared<const ArmSpec>(*std::move(ready));
    if (arm->name == design.baseline) at_other_lengths = TrialsAtOtherLengths(*spec, *arm);
    const std::span seeds = design.IsSequential()
                                ? std::span(design.seeds).first(counts.at(arm->name).due)
                                : std::span(arm->seeds);
    by_seed.resize(std::max(by_seed.size(), seeds.size()));
    for (std::size_t i = 0; i < seeds.size(); ++i) by_seed[i].push_back({spec, arm, seeds[i]});
  }
  for (const std::vector<Trial>& trials : by_seed)
    std::ranges::copy(trials, std::back_inserter(proposal.trials));
  std::ranges::move(at_other_lengths, std::back_inserter(proposal.trials));
  return proposal;
}

}  // namespace uelu::host
