// One order of a race's best entrants, from the rankings of all its stages.
#ifndef UELU_SDK_SEARCH_LEADERS_HPP_
#define UELU_SDK_SEARCH_LEADERS_HPP_

#include <cstddef>
#include <vector>

#include "sdk/search/race.hpp"

namespace uelu::search {

// The `best` entrants of each stage and the `latest` entrants to have been scored, with the best
// first and those that diverged last. They are first sorted by their losses at the first stage.
// Those that reached a later stage are then reordered among their own positions, by that stage's
// more reliable losses.
std::vector<std::size_t> OrderLeaders(const Race& race, std::size_t best, std::size_t latest);

}  // namespace uelu::search

#endif  // UELU_SDK_SEARCH_LEADERS_HPP_
