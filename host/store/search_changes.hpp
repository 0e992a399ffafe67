// What a `search` command may change of the search that its output folder holds.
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

// InvalidArgument, with the least budget that would do, if the plan asks for something that its own
// cannot pay for. `recorded` is null for a new search.
absl::Status CheckBudget(const SearchPlan* recorded, const SearchPlan& plan,
                         const search::Race& race);

}  // namespace uelu::host

#endif  // UELU_HOST_STORE_SEARCH_CHANGES_HPP_
