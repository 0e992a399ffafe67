// What decides a run's result. Labels, order, paths, devices and threads do not.
#ifndef UELU_HOST_STORE_IDENTITY_HPP_
#define UELU_HOST_STORE_IDENTITY_HPP_

#include <string>
#include <vector>

#include "host/study/specs.hpp"

namespace uelu::host {

// How runs of `wanted` would differ from those recorded, such as "lr is 0.001, but was 0.0003".
// Empty if they are comparable. A setting that the record lacks counts as having had its default
// in `declared`, and is ignored if it is not there.
std::string Difference(const ExperimentSpec& recorded, const ExperimentSpec& wanted,
                       const std::vector<Setting>& declared = {});
std::string Difference(const ArmSpec& recorded, const ArmSpec& wanted);

// A sequential test holds its error rate only if its looks are fixed before it begins.
std::string Difference(const Design& recorded, const Design& wanted);

}  // namespace uelu::host

#endif  // UELU_HOST_STORE_IDENTITY_HPP_
