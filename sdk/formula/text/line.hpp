// A formula and its parameters on one line of text, such as "z * sigmoid(a * z); a = 1".
#ifndef UELU_SDK_FORMULA_TEXT_LINE_HPP_
#define UELU_SDK_FORMULA_TEXT_LINE_HPP_

#include <absl/status/statusor.h>

#include <span>
#include <string>
#include <string_view>
#include <uelu/formula.hpp>

namespace uelu::formula {

// Reads an expression, which may have named steps, and after it "; NAME = VALUE" for each trainable
// parameter. A "#" starts a comment. `own` and `plugins` are as in Source. InvalidArgument if Parse
// refuses it, or if a parameter is unused or is named twice.
absl::StatusOr<Formula> ParseLine(std::string_view line, std::span<const Activation> own = {},
                                  std::span<const Activation> plugins = {});

// A line for people to read, such as "relu(z)^2 + 0.5 * silu(z)". ParseLine reads it back as the
// same function in float32, given the shipped plugins, unless it is too long for Parse.
//
// A line cannot give a parameter's bound, scope, weight decay, schedule or random initialisation.
// So a scheduled parameter is written as its initial value, and a random one as a typical draw.
std::string ToLine(const Formula& formula);

// The keys of an [activations.NAME] table that define this formula with its parameters and regions,
// whatever else the protocol defines, unless it is too long for Parse. Each is on a line of its
// own. Only the weights' names are lost, and outside the MLP's role the regions. A formula that
// Simplify gave keeps its Hash.
std::string ToTomlKeys(const Formula& formula, std::string_view role = UELU_ROLE_MLP);

// The default scope of a trainable parameter in a formula that is given as text. Outside the MLP it
// is the layer, since published norms and gates learn their own values at each site.
inline std::uint16_t WrittenScope(std::string_view role) {
  return role == UELU_ROLE_MLP ? UELU_SCOPE_MODEL : UELU_SCOPE_LAYER;
}

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_TEXT_LINE_HPP_
