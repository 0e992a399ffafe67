// `extends` between the experiments of a protocol.
#ifndef UELU_HOST_PROTOCOL_INHERITANCE_HPP_
#define UELU_HOST_PROTOCOL_INHERITANCE_HPP_

#include <absl/status/statusor.h>

#include <vector>

#include "host/protocol/node.hpp"

namespace uelu::host {

// Each [experiments.NAME] table laid over the one that it extends. An entry keeps its own label,
// aliases and `default`.
absl::StatusOr<std::vector<Node>> WithInherited(const std::vector<Node>& experiments);

}  // namespace uelu::host

#endif  // UELU_HOST_PROTOCOL_INHERITANCE_HPP_
