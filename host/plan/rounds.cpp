#include "host/plan/rounds.hpp"

#include <algorithm>

#include "sdk/statistics/tuning.hpp"
#include "sdk/statistics/verdict.hpp"

namespace uelu::host {
namespace {

// The baseline runs for as long as any comparison needs it.
std::vector<SeedCount> CountSequentialSeeds(const ExperimentResults& experiment) {
  const Design& design = experiment.design;
  const auto first_look = static_cast<std::size_t>(design.first_look);
  std::vector<SeedCount> counts(experiment.arms.size(), {first_look, first_look});
  const std::size_t baseline =
      statistics::FindBaseline(experiment.arms, design.baseline).value_or(0);
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (i == baseline) continue;
    const statistics::Standing standing =
        statistics::TestInSequence(experiment, experiment.arms[i], experiment.arms[baseline]);
    counts[i] = {standing.wanted, standing.HasStopped() ? standing.wanted : design.seeds.size()};
    counts[baseline] = {std::max(counts[baseline].due, counts[i].due),
                        std::max(counts[baseline].most, counts[i].most)};
  }
  return counts;
}

}  // namespace

std::vector<SeedCount> CountSeeds(const ExperimentResults& experiment) {
  const Design& design = experiment.design;
  std::vector<SeedCount> counts(experiment.arms.size(), {design.seeds.size(), design.seeds.size()});
  if (design.IsSequential()) counts = CountSequentialSeeds(experiment);
  for (std::size_t i = 0; i < counts.size() && design.IsTuned(); ++i) {
    const auto scores = statistics::ScoreCandidates(experiment, experiment.arms[i].name);
    if (!statistics::ChooseCandidate(scores, experiment.schema)) counts[i].due = 0;
  }
  return counts;
}

}  // namespace uelu::host
