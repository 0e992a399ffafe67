// Preparing a study for the machine that will run it: its data, its device, and how many jobs fit.
#ifndef UELU_HOST_EXECUTOR_PLACEMENT_HPP_
#define UELU_HOST_EXECUTOR_PLACEMENT_HPP_

#include "host/executor/attempt.hpp"

namespace uelu::host {

struct Placement {
  Study study;          // prepared
  Execution execution;  // with its device and allocation
};

// Prepares the study for this machine. `runs` is as for Allocate, and `jobs` is 0 unless the user
// chose a number.
absl::StatusOr<Placement> PlaceHere(const Study& study, const Execution& execution,
                                    std::int64_t runs, std::int64_t jobs);

// Prepares the study for a cluster's compute nodes, whose devices may differ from the login node's.
absl::StatusOr<Placement> PlaceOnSlurm(const Study& study, const Execution& execution);

}  // namespace uelu::host

#endif  // UELU_HOST_EXECUTOR_PLACEMENT_HPP_
