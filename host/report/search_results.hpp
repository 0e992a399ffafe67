// A search's race, as the reporters get it.
#ifndef UELU_HOST_REPORT_SEARCH_RESULTS_HPP_
#define UELU_HOST_REPORT_SEARCH_RESULTS_HPP_

#include <uelu/search.hpp>

#include "host/store/search_record.hpp"

namespace uelu::host {

// It has nothing private: of the rungs' settings, only numbers, switches and choices are shown.
SearchResults ResultsOf(const RecordedSearch& search);

}  // namespace uelu::host

#endif  // UELU_HOST_REPORT_SEARCH_RESULTS_HPP_
