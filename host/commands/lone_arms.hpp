// Arms outside any experiment, for the commands that train nothing.
#ifndef UELU_HOST_COMMANDS_LONE_ARMS_HPP_
#define UELU_HOST_COMMANDS_LONE_ARMS_HPP_

#include <string>
#include <vector>

#include "host/commands/study_options.hpp"
#include "host/study/specs.hpp"

namespace uelu::host {

// Those of the named activations, or of all, with the values of --set.
absl::StatusOr<std::vector<ArmSpec>> ArmsAlone(const LoadedProtocol& loaded,
                                               const std::vector<std::string>& names,
                                               const std::vector<std::string>& changes);

}  // namespace uelu::host

#endif  // UELU_HOST_COMMANDS_LONE_ARMS_HPP_
