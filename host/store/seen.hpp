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

// Records the runs that have ended, when they are shown, and before they are taken away. The caller
// holds the plan's lock.
enum class Occasion { kReport, kOther };
absl::Status RecordSeen(const std::filesystem::path& experiment_dir, Occasion occasion);

// The same for each experiment, with the lock. It passes over a folder that cannot be written,
// which gains no seeds either.
absl::Status RecordStudySeen(const std::filesystem::path& root, Occasion occasion);

}  // namespace uelu::host

#endif  // UELU_HOST_STORE_SEEN_HPP_
