// What has been seen of an experiment's results, which outlasts the runs themselves.
//
// A test holds its error rate only if its arms and seeds were not chosen in the light of the
// results. The history lets a report tell when they were.
#ifndef UELU_HOST_STORE_HISTORY_HPP_
#define UELU_HOST_STORE_HISTORY_HPP_

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <uelu/results.hpp>
#include <vector>

#include "host/study/specs.hpp"

namespace uelu::host {

using SeedSet = std::set<std::int64_t>;

// The seeds that the arm shares with the baseline, or all the arm's seeds if the baseline has no
// runs.
SeedSet ComparedSeeds(const ExperimentResults& experiment, const Arm& arm);

// An arm that has had results. If its formulas or its settings change, tuned ones too, it counts as
// another arm.
struct SeenArm {
  Formula formula;
  Settings tuned{};
  SeedSet ended{};         // the seeds of its runs that were done, diverged or failed
  SeedSet first_report{};  // its ComparedSeeds when a report first tested it on fixed seeds
  std::vector<RoleFormula> roles{};
  Settings settings{};
};

// The member functions read only the design, the schema, the arms, and each run's seed and status.
struct History {
  void NoteEndedRuns(const ExperimentResults& experiment);
  void NoteReport(const ExperimentResults& experiment);
  // Treats the seeds that `after` adds to `before` as if they had been planned before any report.
  void NotePlannedTogether(const ExperimentResults& before, const ExperimentResults& after);
  void Join(const History& other);

  // Whether the arm has had enough results for a test.
  bool HasTested(const std::string& name) const;
  // How many comparisons share the error rate. Each version of an arm that has had results or is
  // `planned` counts once, except the baseline. That count is multiplied by the number of metrics
  // that have been the deciding metric.
  //
  // A search claims its wins as they come, so later finalists need a larger correction. With k
  // finalists in its first confirmation and n in all, they count as n² / k. The chance of a false
  // win is then below 2.5% × (1 + k Σ 1 / n²), summed over n > k, which is under 5% however long
  // the search goes on.
  std::int64_t CountComparisons(const std::vector<ArmSpec>& planned) const;

  // Sets the arms' flags, and the design's `comparisons` and `seeds_when_reported`.
  void Mark(ExperimentResults& experiment) const;

  std::map<std::string, std::vector<SeenArm>> arms;  // by name
  std::set<std::string> metrics;                     // each that has been the deciding metric
  std::int64_t first_finalists = 0;  // how many a search first confirmed; 0 if none has
};

}  // namespace uelu::host

#endif  // UELU_HOST_STORE_HISTORY_HPP_
