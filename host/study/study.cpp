#include "host/study/study.hpp"

#include "host/study/tuning.hpp"

namespace uelu::host {

RunCounts CountRuns(const Study& study) {
  RunCounts counts;
  for (const PlannedExperiment& experiment : study.experiments) {
    const Design& design = experiment.spec.design;
    for (const ArmSpec& arm : experiment.arms) {
      counts.tuning += MostTuningRuns(experiment.spec, arm.formula, arm.settings);
      counts.first += arm.seeds.size();
      if (design.IsSequential()) counts.further += design.seeds.size() - design.first_look;
    }
    if (experiment.arms.empty()) continue;
    counts.lengths += experiment.spec.lengths.shares.size() *
                      std::min(kSeedsOfALength, experiment.arms.front().seeds.size());
  }
  return counts;
}

}  // namespace uelu::host
