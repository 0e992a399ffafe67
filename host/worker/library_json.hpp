// A library's declarations as JSON, for a probe's reply and for the index of plugins.
#ifndef UELU_HOST_WORKER_LIBRARY_JSON_HPP_
#define UELU_HOST_WORKER_LIBRARY_JSON_HPP_

#include "host/store/json.hpp"
#include "host/study/library.hpp"

namespace uelu::host {

// nlohmann_json finds these by name.
void to_json(Json& json, const Library& library);
void from_json(const Json& json, Library& library);

}  // namespace uelu::host

#endif  // UELU_HOST_WORKER_LIBRARY_JSON_HPP_
