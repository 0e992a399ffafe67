// Planning a race's rounds within its budget: who enters, who goes on, and who the finalists are.
#ifndef UELU_SDK_SEARCH_ROUNDS_HPP_
#define UELU_SDK_SEARCH_ROUNDS_HPP_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "sdk/search/race.hpp"

namespace uelu::search {

// Adds that many entrants to the race's field, as Evolve does. Fewer mean that there are no more.
using Proposer = std::function<void(std::size_t count, Race& race)>;

struct Rules {
  std::int64_t budget = 0;  // the most runs of the race and its confirmations together
  std::size_t keep = 3;     // how many of the best are finalists
  bool confirms = true;     // false to choose no finalists for now
  // The most runs that the confirmation can need for each finalist, and for the baseline.
  std::int64_t runs_of_a_finalist = 0;
  std::int64_t runs_of_the_baseline = 0;
  std::vector<Entrant> rivals{};
  std::vector<Entrant> given{};  // the user's formulas; any that has already entered is skipped
  Proposer propose{};            // null if only the given formulas race
};

// Begins the race's next round, unless one is open or the race is over. Returns whether it did.
bool PlanRound(const Rules& rules, Race& race);

// The least budget with which the race can finish what it has begun, let `newcomers` more formulas
// enter, and confirm its finalists.
std::int64_t LeastBudget(const Rules& rules, const Race& race, std::size_t newcomers);

// The most runs that each stage can come to have within the budget, those so far included.
std::vector<std::int64_t> MostRunsOfStages(const Rules& rules, const Race& race);

// Whether it has finished, and is not now asked for more finalists than it was then.
bool IsOver(const Rules& rules, const Race& race);

// The given formulas that have not entered.
std::vector<const Entrant*> Waiting(const Rules& rules, const Race& race);

}  // namespace uelu::search

#endif  // UELU_SDK_SEARCH_ROUNDS_HPP_
