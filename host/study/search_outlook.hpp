// How far a search is, and how long it has left.
#ifndef UELU_HOST_STUDY_SEARCH_OUTLOOK_HPP_
#define UELU_HOST_STUDY_SEARCH_OUTLOOK_HPP_

#include <cstdint>
#include <optional>
#include <string>

#include "host/study/search_plan.hpp"

namespace uelu::host {

struct SearchOutlook {
  std::int64_t runs = 0;
  std::optional<double> seconds{};  // with one job; empty until every rung has had a run

  // Adds that many runs, each of which takes that long.
  void Add(std::int64_t more, std::optional<double> each) {
    runs += more;
    seconds = seconds && each ? std::optional(*seconds + *each * static_cast<double>(more))
                              : std::nullopt;
  }
};

// An upper bound on the work that is not yet planned: the race's later rounds, and the confirmation
// of finalists that it has yet to choose. It leaves out the open round and the present finalists.
SearchOutlook OutlookOf(const SearchPlan& plan, const search::Race& race);

// The mean time of the runs that scored on that rung. Empty if there are none.
std::optional<double> SecondsOfARun(const search::Race& race, std::size_t rung);

// A sentence on the best entrant of the highest rung that has one, beside the best rival. Empty if
// there is none yet.
std::string DescribeLeader(const search::Race& race, const Schema& schema);

}  // namespace uelu::host

#endif  // UELU_HOST_STUDY_SEARCH_OUTLOOK_HPP_
