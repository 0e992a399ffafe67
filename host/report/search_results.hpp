// A search's race, as the reporters get it.
#ifndef UELU_HOST_REPORT_SEARCH_RESULTS_HPP_
#define UELU_HOST_REPORT_SEARCH_RESULTS_HPP_

#include <uelu/search.hpp>

#include "host/store/search_record.hpp"

namespace uelu::host {

// The result has nothing private: of the rungs' settings, it shows only numbers, switches and
// choices.
SearchResults ResultsOf(const RecordedSearch& search);

}  // namespace uelu::host

#endif  // UELU_HOST_REPORT_SEARCH_RESULTS_HPP_
