// A formula and its parameters on one line of text, such as "z * sigmoid(a * z); a = 1".
#ifndef UELU_SDK_FORMULA_TEXT_LINE_HPP_
#define UELU_SDK_FORMULA_TEXT_LINE_HPP_

#include <absl/status/statusor.h>

#include <span>
#include <string>
#include <string_view>
#include <uelu/formula.hpp>

namespace uelu::formula {

// Reads an expression, and after it "; NAME = VALUE" for each trainable parameter. `own` and
// `plugins` are as in Source. An error is InvalidArgument.
absl::StatusOr<Formula> ParseLine(std::string_view line, std::span<const Activation> own = {},
                                  std::span<const Activation> plugins = {});

// A line for people to read, such as "relu(z)^2 + 0.5 * silu(z)". ParseLine reads it back as the
// same function, given the shipped plugins.
std::string ToLine(const Formula& formula);

// The keys of an [activations.NAME] table that define exactly this formula, whatever else the
// protocol defines. Each is on a line of its own.
std::string ToTomlKeys(const Formula& formula);

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_TEXT_LINE_HPP_
