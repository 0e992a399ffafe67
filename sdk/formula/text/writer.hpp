// Writes an expression as text that Parse reads back, however much of its graph is shared.
#ifndef UELU_SDK_FORMULA_TEXT_WRITER_HPP_
#define UELU_SDK_FORMULA_TEXT_WRITER_HPP_

#include <cstdint>
#include <string>
#include <uelu/formula.hpp>

#include "sdk/formula/graph/operations.hpp"

namespace uelu::formula {

enum class Style : std::uint8_t {
  // The same graph, in spellings that no name in a protocol can hide.
  kExact,
  // The same function in float32, with the shipped relu, silu and gelu, with "^", and with numbers
  // for the parameters that are not trainable.
  kReadable,
};

// base^exponent, with the brackets that it needs.
Phrase Raised(const Phrase& base, const Phrase& exponent);

// The number with the fewest digits that is the same in float32.
double ShortestInFloat(double x);

// The expression at node `root`. A long part that is used twice, or one that nests deeply, becomes
// a named step, as in "t1 = exp(-z^2) + ...; t1 * tanh(t1)".
std::string WriteExpression(const Formula& formula, std::uint64_t root, Style style);

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_TEXT_WRITER_HPP_
