// Telling the user where a search stands, between its rounds.
#ifndef UELU_HOST_EXECUTOR_SEARCH_PROGRESS_HPP_
#define UELU_HOST_EXECUTOR_SEARCH_PROGRESS_HPP_

#include <cstdint>
#include <vector>

#include "host/store/search_folder.hpp"

namespace uelu::host {

// Says how far the search is and how long it has left, unless all the `due` runs are finished.
// `jobs` is the number of runs at a time; if it is 0, for unknown, no time is given.
void SayProgress(const SearchFolder& search, const std::vector<PlannedRun>& due, std::int64_t jobs);

// Call this at the end of a command. It says if failures have stopped the race, or if the budget
// had no room for some of the user's formulas.
void SayWhatIsLeftUndone(const SearchFolder& search);

}  // namespace uelu::host

#endif  // UELU_HOST_EXECUTOR_SEARCH_PROGRESS_HPP_
