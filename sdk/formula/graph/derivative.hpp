// Differentiates a formula once, into a graph that every device then evaluates.
#ifndef UELU_SDK_FORMULA_GRAPH_DERIVATIVE_HPP_
#define UELU_SDK_FORMULA_GRAPH_DERIVATIVE_HPP_

#include <cstdint>
#include <optional>
#include <uelu/formula.hpp>
#include <vector>

namespace uelu::formula {

// The index of a third input, after z and u. It is the upstream gradient: that of the loss with
// respect to the formula's output.
inline constexpr std::uint32_t kUpstream = 2;

// One graph, of the ABI's operations only, that holds a formula's value and its derivatives.
// `value` and the `by_*` fields are indices of nodes. Throughout sdk/formula, a derivative "by x"
// is one with respect to x.
struct Derivatives {
  std::vector<UeluNode> nodes;
  std::uint32_t value = 0;
  std::uint32_t by_input = 0;
  std::optional<std::uint32_t> by_second_input{};  // empty unless it is gated
  // One for each parameter; empty unless it is trainable.
  std::vector<std::optional<std::uint32_t>> by_parameter{};
  // Normally the caller multiplies each derivative by the upstream gradient. A reduction mixes the
  // channels' gradients, so if there is one the graph reads kUpstream and does that itself.
  bool reads_upstream = false;

  // The derivatives by z, by u if the formula is gated, and by each trainable parameter.
  std::vector<std::uint32_t> Slopes() const;
};

// `formula` must have passed Check.
Derivatives Differentiate(const Formula& formula);

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_GRAPH_DERIVATIVE_HPP_
