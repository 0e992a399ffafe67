// Calling each experiment's `prepare`, which fetches and checks its data before any run.
#ifndef UELU_HOST_PLAN_PREPARE_HPP_
#define UELU_HOST_PLAN_PREPARE_HPP_

#include <absl/status/statusor.h>

#include <uelu/request.hpp>
#include <vector>

#include "host/study/study.hpp"

namespace uelu::host {

struct Prepared {
  // The planned experiment, completed with its dataset, its builds and any settings that the plugin
  // replaced. Its schema keeps only the metrics that this data allows.
  PlannedExperiment experiment;
  std::string device{};             // the one that the plugin would use; empty if it did not say
  std::vector<std::size_t> gpus{};  // the CUDA indices that it can use; empty if it did not say
};

// `request` says where the data is, and what the runs may use of the machine.
absl::StatusOr<Prepared> Prepare(const Request& request, const PlannedExperiment& planned);

}  // namespace uelu::host

#endif  // UELU_HOST_PLAN_PREPARE_HPP_
