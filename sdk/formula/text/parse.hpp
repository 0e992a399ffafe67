// Formulas written as text, in protocols.
#ifndef UELU_SDK_FORMULA_TEXT_PARSE_HPP_
#define UELU_SDK_FORMULA_TEXT_PARSE_HPP_

#include <absl/status/statusor.h>

#include <optional>
#include <span>
#include <string>
#include <uelu/formula.hpp>
#include <utility>
#include <vector>

namespace uelu::formula {

struct Source {
  std::string expression;  // in z, u and the parameters' names
  std::vector<Parameter> parameters{};
  std::optional<std::pair<std::string, std::string>> regions{};  // closed below, open above
  // The activations that the expression may call by name. The user's `own` take precedence over
  // plugins and functions of the same name, but not over the ABI's elementwise operations.
  std::span<const Activation> own{};
  std::span<const Activation> plugins{};
};

// The checked graph, with the hash that the same expression has in a plugin. An error is
// InvalidArgument; it gives the column, and shows the text with a caret beneath it.
absl::StatusOr<Formula> Parse(const Source& source);

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_TEXT_PARSE_HPP_
