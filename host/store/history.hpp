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

// The seeds that the arm shares with the design's baseline, or all of its own if that has no runs.
SeedSet ComparedSeeds(const ExperimentResults& experiment, const Arm& arm);

// An arm that has had results. Another formula under its name, or another choice of tuning, makes
// another one.
struct SeenArm {
  Formula formula;
  Settings tuned{};
  SeedSet ended{};         // the seeds of its runs that were done, diverged or failed
  SeedSet first_report{};  // its ComparedSeeds when a report first tested it on fixed seeds
};

// These need only the design, the schema, the arms, and each run's seed and status.
struct History {
  void NoteEndedRuns(const ExperimentResults& experiment);
  void NoteReport(const ExperimentResults& experiment);
  // The seeds that `after` adds to `before` were chosen with them, ahead of any report. Returns
  // whether there were any for an arm that a report has tested.
  bool NotePlannedTogether(const ExperimentResults& before, const ExperimentResults& after);
  void Join(const History& other);

  // Whether the arm has had enough results for a test.
  bool HasTested(const std::string& name) const;
  // One fewer than the formulas that have had results or are among the `planned`, for each metric.
  std::int64_t CountComparisons(const std::vector<ArmSpec>& planned) const;

  // Sets the arms' flags, and the design's `comparisons` and `seeds_when_reported`.
  void Mark(ExperimentResults& experiment) const;

  std::map<std::string, std::vector<SeenArm>> arms;  // by name
  std::set<std::string> metrics;                     // that have decided
};

}  // namespace uelu::host

#endif  // UELU_HOST_STORE_HISTORY_HPP_
