// Reading the activation out of a checkpoint.
#ifndef UELU_HOST_STORE_LEARNED_VALUES_HPP_
#define UELU_HOST_STORE_LEARNED_VALUES_HPP_

#include <absl/status/statusor.h>

#include <filesystem>
#include <optional>

#include "sdk/formula/text/learned.hpp"

namespace uelu::host {

// The checkpoint must have the `expected` formula, if there is one. If it does not record its own,
// the formula is taken from the run's record beside it, or else is the expected one.
absl::StatusOr<formula::Learned> ReadLearned(const std::filesystem::path& checkpoint,
                                             std::optional<Formula> expected);

}  // namespace uelu::host

#endif  // UELU_HOST_STORE_LEARNED_VALUES_HPP_
