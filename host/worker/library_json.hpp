// A library's declarations as JSON, for a probe's reply and for the index of plugins.
#ifndef UELU_HOST_WORKER_LIBRARY_JSON_HPP_
#define UELU_HOST_WORKER_LIBRARY_JSON_HPP_

#include "host/store/json.hpp"
#include "host/study/library.hpp"

namespace uelu {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Setting, default_value, help, flags, minimum, maximum, choices)

namespace host {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ExperimentPlugin, name, help, version, settings, schema,
                                   can_evaluate, takes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ReporterPlugin, name, help, settings, live)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Library, abi_version, activations, experiments, reporters)

}  // namespace host
}  // namespace uelu

#endif  // UELU_HOST_WORKER_LIBRARY_JSON_HPP_
