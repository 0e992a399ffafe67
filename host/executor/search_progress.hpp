// Telling the user where a search stands, between its rounds.
#ifndef UELU_HOST_EXECUTOR_SEARCH_PROGRESS_HPP_
#define UELU_HOST_EXECUTOR_SEARCH_PROGRESS_HPP_

#include <cstdint>
#include <vector>

#include "host/store/search_folder.hpp"

namespace uelu::host {

// Says nothing if all the `due` runs are finished. `jobs` of them go on at a time; with 0, which
// means that this is not known, it gives no time.
void SayProgress(const SearchFolder& search, const std::vector<PlannedRun>& due, std::int64_t jobs);

// At the end of a command: that failures have stopped the race, or that its budget had no room for
// some of the user's formulas. Otherwise it says nothing.
void SayWhatIsLeftUndone(const SearchFolder& search);

}  // namespace uelu::host

#endif  // UELU_HOST_EXECUTOR_SEARCH_PROGRESS_HPP_
