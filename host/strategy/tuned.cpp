// The strategy of tuning: every arm at every candidate, and then each arm at its best.
#include <utility>

#include "host/strategy/strategy.hpp"
#include "host/study/setting_text.hpp"
#include "sdk/statistics/tuning.hpp"

namespace uelu::host {

std::vector<Trial> TuningTrials(const PlannedExperiment& experiment) {
  std::vector<std::shared_ptr<const ArmSpec>> arms;
  for (const ArmSpec& arm : experiment.arms) {
    auto untuned = std::make_shared<ArmSpec>(arm);
    untuned->tuned = {};
    untuned->seeds = {};
    arms.push_back(std::move(untuned));
  }
  std::vector<Trial> trials;
  for (const ExperimentSpec& spec : experiment.candidates) {
    const auto candidate = std::make_shared<const ExperimentSpec>(spec);
    for (const std::int64_t seed : experiment.spec.design.tune_seeds) {
      for (const auto& arm : arms) trials.push_back({candidate, arm, seed});
    }
  }
  return trials;
}

std::optional<ArmSpec> TunedArm(const PlannedExperiment& experiment,
                                const ExperimentResults& results, ArmSpec arm) {
  const std::optional<std::size_t> chosen =
      statistics::ChooseCandidate(statistics::ScoreCandidates(results, arm.name), results.schema);
  if (!chosen) return std::nullopt;
  arm.tuned = {};
  for (const Value& value : results.candidates[*chosen].settings.values) {
    if (experiment.Tunes(value.name)) arm.tuned.Set(value);
  }
  return arm;
}

std::string DescribeChoice(const ExperimentResults& results, const ArmSpec& arm) {
  const auto scores = statistics::ScoreCandidates(results, arm.name);
  const std::string values = FormatValues(statistics::TunedValues(results, arm.tuned));
  if (scores.at(statistics::ChooseCandidate(scores, results.schema).value()).score.n == 0)
    return "no candidate has a score, so it runs at " + values + ", and gets no verdict";
  if (statistics::AllScoreAlike(scores))
    return "every candidate scores the same, so it runs at " + values + ", and gets no verdict";
  if (statistics::ValuesAtTheEdge(results, arm.tuned).empty()) return "tuning chose " + values;
  return "tuning chose " + values +
         "\n  That is at the edge of the grid, so its verdicts are withheld until the grid is "
         "wider.";
}

}  // namespace uelu::host
