// Keeping an experiment's history in its folder.
#ifndef UELU_HOST_STORE_SEEN_HPP_
#define UELU_HOST_STORE_SEEN_HPP_

#include <absl/status/statusor.h>

#include <filesystem>

#include "host/store/history.hpp"

namespace uelu::host {

// The design and the arms that a folder holds, with only the seed and status of each run.
absl::StatusOr<ExperimentResults> ReadOutline(const std::filesystem::path& experiment_dir);

// A folder that has recorded none is new, or was written by release 1 or 2. Its history is then
// what its files show, and that of every archived experiment which is comparable with `spec`.
absl::StatusOr<History> ReadHistory(const std::filesystem::path& experiment_dir,
                                    const ExperimentSpec& spec);

// Records the runs that have ended, before they are shown or taken away. The caller holds the
// plan's lock.
enum class Occasion { kReport, kRemoval };
absl::Status RecordSeen(const std::filesystem::path& experiment_dir, Occasion occasion);

}  // namespace uelu::host

#endif  // UELU_HOST_STORE_SEEN_HPP_
