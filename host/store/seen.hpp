// Reading and updating an experiment's history.json (see history.hpp).
#ifndef UELU_HOST_STORE_SEEN_HPP_
#define UELU_HOST_STORE_SEEN_HPP_

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <filesystem>

#include "host/store/history.hpp"

namespace uelu::host {

// The design and the arms that a folder holds, with only the seed and status of each run.
absl::StatusOr<ExperimentResults> ReadOutline(const std::filesystem::path& experiment_dir);

// If the folder has no history.json, the history is inferred from its files, and from every
// archived experiment that is comparable with `spec`.
absl::StatusOr<History> ReadHistory(const std::filesystem::path& experiment_dir,
                                    const ExperimentSpec& spec);

// Adds the runs that have ended to the history. Call it whenever results are shown, and before runs
// are removed. The caller must hold kPlanLock.
enum class Occasion { kReport, kOther };
absl::Status RecordSeen(const std::filesystem::path& experiment_dir, Occasion occasion);

// The same for every experiment, taking the lock itself. It does nothing in a folder that cannot be
// written, since no seeds can be added there either.
absl::Status RecordStudySeen(const std::filesystem::path& root, Occasion occasion);

}  // namespace uelu::host

#endif  // UELU_HOST_STORE_SEEN_HPP_
