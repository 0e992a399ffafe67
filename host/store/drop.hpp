// Taking runs out of a study, into its archive.
#ifndef UELU_HOST_STORE_DROP_HPP_
#define UELU_HOST_STORE_DROP_HPP_

#include <absl/status/statusor.h>

#include <filesystem>
#include <uelu/results.hpp>
#include <vector>

#include "host/study/selection.hpp"

namespace uelu::host {

struct Dropping {
  std::vector<ExperimentResults> selected;
  Selection selection;  // what the user typed to select them
  bool only_pending = false;
};

// Moves the selected runs to the archive, and returns whether there were any. If a whole experiment
// or arm is selected, its folder is moved as one, with its tuning runs. If any of the runs is in
// progress, it changes nothing and returns InvalidArgument. The caller must hold kPlanLock.
absl::StatusOr<bool> DropRuns(const std::filesystem::path& root, const Dropping& dropping);

}  // namespace uelu::host

#endif  // UELU_HOST_STORE_DROP_HPP_
