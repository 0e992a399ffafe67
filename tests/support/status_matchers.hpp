// Matchers for absl::Status and absl::StatusOr. Packaged builds of Abseil leave out its own.
#ifndef UELU_TESTS_SUPPORT_STATUS_MATCHERS_HPP_
#define UELU_TESTS_SUPPORT_STATUS_MATCHERS_HPP_

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <gmock/gmock.h>

#include <string>

namespace uelu::testing {

inline constexpr auto kInvalid = absl::StatusCode::kInvalidArgument;

inline absl::Status StatusOf(const absl::Status& status) { return status; }

template <typename T>
const absl::Status& StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

MATCHER(IsOk, "") {
  *result_listener << StatusOf(arg);
  return StatusOf(arg).ok();
}

MATCHER_P(IsOkAndHolds, value, "") {
  *result_listener << arg.status();
  return arg.ok() && ::testing::ExplainMatchResult(value, *arg, result_listener);
}

MATCHER_P2(StatusIs, code, message, "") {
  const absl::Status& status = StatusOf(arg);
  *result_listener << status;
  return status.code() == code && ::testing::Value(std::string(status.message()), message);
}

}  // namespace uelu::testing

#endif  // UELU_TESTS_SUPPORT_STATUS_MATCHERS_HPP_
