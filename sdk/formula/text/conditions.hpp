// Python's logical operators in a formula's text. A condition is 1 or 0.
#ifndef UELU_SDK_FORMULA_TEXT_CONDITIONS_HPP_
#define UELU_SDK_FORMULA_TEXT_CONDITIONS_HPP_

#include <absl/status/statusor.h>

#include <string_view>
#include <uelu/expr.hpp>
#include <vector>

namespace uelu::formula {

// Applies "&", "and", "|" or "or" to two conditions, or "~" or "not" to one. InvalidArgument if an
// operand is not a condition, since Python would then work on its bits, or return it unchanged.
absl::StatusOr<Expr> Connect(std::string_view symbol, const std::vector<Expr>& operands);

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_TEXT_CONDITIONS_HPP_
