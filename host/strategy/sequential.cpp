// The strategy of a sequential test: more seeds until each comparison is decided.
#include "host/strategy/strategy.hpp"
#include "sdk/statistics/verdict.hpp"

namespace uelu::host {

std::map<std::string, SeedCount> CountSequentialSeeds(const std::vector<ArmSpec>& arms,
                                                      const ExperimentResults& results) {
  const Design& design = results.design;
  const auto first_look = static_cast<std::size_t>(design.first_look);
  const Arm* baseline = results.Find(design.baseline);
  std::map<std::string, SeedCount> counts;
  SeedCount of_baseline{first_look, first_look};
  for (const ArmSpec& spec : arms) {
    const Arm* arm = results.Find(spec.name);
    if (spec.name == design.baseline) continue;
    SeedCount& count = counts[spec.name] = {first_look, design.seeds.size()};
    if (arm != nullptr && baseline != nullptr) {
      const statistics::Standing standing = statistics::TestInSequence(results, *arm, *baseline);
      count = {standing.wanted, standing.HasStopped() ? standing.wanted : count.most};
    }
    of_baseline = {std::max(of_baseline.due, count.due), std::max(of_baseline.most, count.most)};
  }
  counts[design.baseline] = of_baseline;
  return counts;
}

}  // namespace uelu::host
