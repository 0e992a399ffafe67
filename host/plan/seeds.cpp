// A study's seeds: those that compare, those that a sequential test may add, and those that tune.
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <limits>

#include "host/plan/plan.hpp"
#include "host/plan/reporter_choices.hpp"
#include "host/protocol/setting_value.hpp"
#include "sdk/base/status.hpp"
#include "sdk/statistics/outcome.hpp"

namespace uelu::host {
namespace {

using SeedList = std::vector<std::int64_t>;

// A sequential test's seeds: those of its first look, and then the next unused whole numbers.
absl::StatusOr<SeedList> SequenceOf(SeedList seeds, const Node& max_seeds,
                                    const SeedList& tune_seeds) {
  UELU_ASSIGN_OR_RETURN(const Value most, ReadValue(MaxSeedsSetting(), max_seeds));
  if (most.integer < std::ssize(seeds)) {
    return max_seeds.Error(absl::StrCat("is ", most.integer, ", but the first look already has ",
                                        seeds.size(), " seeds; raise it, or give fewer seeds"));
  }
  for (std::int64_t seed = std::ranges::max(seeds); std::ssize(seeds) < most.integer;) {
    seed = seed == std::numeric_limits<std::int64_t>::max() ? 0 : seed + 1;
    if (std::ranges::count(tune_seeds, seed) + std::ranges::count(seeds, seed) == 0)
      seeds.push_back(seed);
  }
  return seeds;
}

absl::Status CheckTuneSeeds(const Protocol& protocol, const SeedList& seeds) {
  const auto shared = std::ranges::find_first_of(seeds, protocol.tune_seeds);
  if (shared == seeds.end()) return absl::OkStatus();
  return Invalid(
      protocol.tune_seeds_place.empty() ? "the default tune_seeds" : protocol.tune_seeds_place,
      " has seed ", *shared,
      ", which is also a seed of the comparison; a choice must be tested on fresh seeds, so change "
      "one of them");
}

}  // namespace

absl::Status CompleteDesigns(const Protocol& protocol, const PlanOptions& options,
                             const SeedList& first_seeds, Study& study) {
  const std::optional<Node> max_seeds = options.max_seeds.empty()
                                            ? protocol.max_seeds
                                            : Node::Typed("", options.max_seeds, "--max-seeds");
  SeedList seeds = first_seeds;
  if (max_seeds) {
    UELU_ASSIGN_OR_RETURN(seeds, SequenceOf(seeds, *max_seeds, protocol.tune_seeds));
  }
  for (PlannedExperiment& experiment : study.experiments) {
    Design& design = experiment.spec.design;
    if (design.IsTuned() || !protocol.tune_seeds_place.empty())
      UELU_RETURN_IF_ERROR(CheckTuneSeeds(protocol, first_seeds));
    if (design.IsTuned()) design.tune_seeds = protocol.tune_seeds;
    if (max_seeds) {
      if (statistics::PrimaryMetric(experiment.spec.schema).name.empty()) {
        return max_seeds->Error(absl::StrCat("needs a metric to test, and \"",
                                             experiment.spec.plugin, "\" declares none"));
      }
      design.first_look = std::ssize(first_seeds);
    }
    design.baseline = BaselineOf(study.reporters, kUsualBaseline);
    if (design.IsAdaptive()) design.seeds = seeds;
    if (!options.margin.empty()) {
      UELU_ASSIGN_OR_RETURN(
          const Value margin,
          ReadValue(MarginSetting(), Node::Typed("", options.margin, "--margin")));
      design.margin = margin.number;
    }
  }
  return CountRuns(study).Most() > kMostRuns ? TooManyRuns() : absl::OkStatus();
}

}  // namespace uelu::host
