// Reading the activation out of a checkpoint.
#ifndef UELU_HOST_STORE_LEARNED_VALUES_HPP_
#define UELU_HOST_STORE_LEARNED_VALUES_HPP_

#include <absl/status/statusor.h>

#include <filesystem>
#include <optional>

#include "sdk/formula/text/learned.hpp"

namespace uelu::host {

// It must have the `expected` formula, if there is one. A checkpoint of release 1 does not record
// its own, so that is then the expected one, or the one in the run's record beside it.
absl::StatusOr<formula::Learned> ReadLearned(const std::filesystem::path& checkpoint,
                                             std::optional<Formula> expected);

}  // namespace uelu::host

#endif  // UELU_HOST_STORE_LEARNED_VALUES_HPP_
