// Taking runs out of a study, into its archive.
#ifndef UELU_HOST_PLAN_DROP_HPP_
#define UELU_HOST_PLAN_DROP_HPP_

#include <absl/status/statusor.h>

#include <filesystem>
#include <uelu/results.hpp>
#include <vector>

#include "host/study/selection.hpp"

namespace uelu::host {

struct Dropping {
  std::vector<ExperimentResults> selected;
  Selection selection;  // that gave those
  bool only_pending = false;
};

// Returns whether there were any. An experiment or an arm that is named whole goes as one, with its
// tuning runs. If any of the runs is going on, it changes nothing and is InvalidArgument. The
// caller holds the plan's lock.
absl::StatusOr<bool> DropRuns(const std::filesystem::path& root, const Dropping& dropping);

}  // namespace uelu::host

#endif  // UELU_HOST_PLAN_DROP_HPP_
