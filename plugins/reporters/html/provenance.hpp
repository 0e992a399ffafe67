// What was run on what.
#ifndef UELU_PLUGINS_REPORTERS_HTML_PROVENANCE_HPP_
#define UELU_PLUGINS_REPORTERS_HTML_PROVENANCE_HPP_

#include <vector>

#include "plugins/reporters/analysis/study.hpp"
#include "plugins/reporters/tables/grid.hpp"

namespace uelu::reporters {

// The data, the activations, the settings, the versions and hardware, and the runs that went wrong.
std::vector<Grid> Provenance(const ExperimentReport& experiment);

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_HTML_PROVENANCE_HPP_
