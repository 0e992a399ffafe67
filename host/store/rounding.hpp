// Keeping apart the two meanings that precision = "bf16" has had. Earlier releases rounded only a
// linear layer's factors. Their runs stay readable, but this release cannot make any like them, so
// an output folder holds bf16 runs of one kind only.
#ifndef UELU_HOST_STORE_ROUNDING_HPP_
#define UELU_HOST_STORE_ROUNDING_HPP_

#include <absl/status/statusor.h>

#include <filesystem>
#include <string>

#include "host/store/conflicts.hpp"
#include "host/store/scan.hpp"

namespace uelu::host {

// Whether the arm trains in our bf16: by the experiment's setting, by its own, or by tuning.
bool TrainsInBf16(const ExperimentSpec& experiment, const ArmSpec& arm);

// Whether the folder's bf16 runs have the earlier rounding. They are all alike, so it reads only as
// far as the first.
absl::StatusOr<bool> HasEarlierRounding(const std::filesystem::path& root);

// Adds to `conflicts` everything that must be archived before such a folder can take a new run in
// bf16.
absl::Status AddConflictsOfRounding(const std::filesystem::path& root, Conflicts& conflicts);

// Checks that some runs, which are to be pooled, all have one rounding.
class RoundingCheck {
 public:
  // How the run differs from those that were added before it. Empty if it does not.
  std::string Add(const FoundRun& run);

 private:
  std::string rounding_;  // empty until a run in bf16 has been added
};

}  // namespace uelu::host

#endif  // UELU_HOST_STORE_ROUNDING_HPP_
