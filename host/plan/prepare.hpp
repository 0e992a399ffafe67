// Having each experiment ready its data, once, before any run.
#ifndef UELU_HOST_PLAN_PREPARE_HPP_
#define UELU_HOST_PLAN_PREPARE_HPP_

#include <absl/status/statusor.h>

#include <uelu/request.hpp>
#include <vector>

#include "host/study/study.hpp"

namespace uelu::host {

struct Prepared {
  // With its data, its code, the settings that the plugin replaced and the metrics that exist.
  PlannedExperiment experiment;
  std::string device{};             // that the plugin would train on; empty if it did not say
  std::vector<std::size_t> gpus{};  // that it can use, as CUDA numbers them; likewise empty
};

// `request` says where the data is, and what the runs may use of the machine.
absl::StatusOr<Prepared> Prepare(const Request& request, const PlannedExperiment& planned);

}  // namespace uelu::host

#endif  // UELU_HOST_PLAN_PREPARE_HPP_
