// Checking a `search` command against the search that its output folder already holds.
#ifndef UELU_HOST_STORE_SEARCH_CHANGES_HPP_
#define UELU_HOST_STORE_SEARCH_CHANGES_HPP_

#include <absl/status/status.h>

#include <string>

#include "host/store/search_record.hpp"

namespace uelu::host {

// Why the race that was `recorded` cannot go on as `wanted`. Empty if it can. `declared` is as for
// the difference of two experiments.
std::string Difference(const SearchRecord& recorded, const SearchRecord& wanted,
                       const std::vector<Setting>& declared);

// InvalidArgument if there are finalists, and the plan leaves out an experiment that they must win.
absl::Status CheckKeepsExperiments(const SearchPlan& recorded, const SearchPlan& plan,
                                   const search::Race& race);

// InvalidArgument if the plan's budget is too small for what it asks. The message gives the
// smallest budget that would do. `recorded` is null for a new search.
absl::Status CheckBudget(const SearchPlan* recorded, const SearchPlan& plan,
                         const search::Race& race);

}  // namespace uelu::host

#endif  // UELU_HOST_STORE_SEARCH_CHANGES_HPP_
