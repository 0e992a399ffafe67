// Passing an absl::Status up, and out of a plugin.
//
// InvalidArgument and NotFound mean bad input (exit status 2), Cancelled means an interruption, and
// any other code is a failure (exit status 1).
#ifndef UELU_SDK_BASE_STATUS_HPP_
#define UELU_SDK_BASE_STATUS_HPP_

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <absl/strings/str_cat.h>

#include <utility>

#define UELU_RETURN_IF_ERROR(...)                                      \
  do {                                                                 \
    if (absl::Status uelu_status = (__VA_ARGS__); !uelu_status.ok()) { \
      return uelu_status;                                              \
    }                                                                  \
  } while (false)

#define UELU_STATUS_JOIN_TOKENS(a, b) a##b
#define UELU_STATUS_JOIN(a, b) UELU_STATUS_JOIN_TOKENS(a, b)
// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define UELU_ASSIGN_OR_RETURN_VIA(result, target, ...) \
  auto result = (__VA_ARGS__);                         \
  if (!result.ok()) return std::move(result).status(); \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)
#define UELU_ASSIGN_OR_RETURN(target, ...) \
  UELU_ASSIGN_OR_RETURN_VIA(UELU_STATUS_JOIN(uelu_result_, __LINE__), target, __VA_ARGS__)

namespace uelu {

// The usual errors, with a message that joins the parts as absl::StrCat does.
absl::Status Invalid(const auto&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}
absl::Status NotFound(const auto&... parts) { return absl::NotFoundError(absl::StrCat(parts...)); }
absl::Status Unavailable(const auto&... parts) {
  return absl::UnavailableError(absl::StrCat(parts...));
}

bool IsBadInput(const absl::Status& status);

// The same status, with "place: " before its message.
absl::Status At(std::string_view place, const absl::Status& status);

// Unless the status is OK, ends a plugin's call with the matching exception of <uelu/host.hpp>.
void OrThrow(const absl::Status& status);

template <typename T>
T OrThrow(absl::StatusOr<T> result) {
  OrThrow(result.status());
  return *std::move(result);
}

}  // namespace uelu

#endif  // UELU_SDK_BASE_STATUS_HPP_
