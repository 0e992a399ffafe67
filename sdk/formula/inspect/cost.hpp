// A formula's cost, from a count of its operations. Unlike a timing, it is the same on every
// machine.
#ifndef UELU_SDK_FORMULA_INSPECT_COST_HPP_
#define UELU_SDK_FORMULA_INSPECT_COST_HPP_

#include <cstddef>
#include <uelu/formula.hpp>

namespace uelu::formula {

// The CPU kernel's work for one value and its gradients, where GELU's is 1. `formula` must have
// passed Check.
double CostOf(const Formula& formula);

inline constexpr std::size_t kMaxCountedLength = 1'000'000'000;

// How many operations its text has, up to that limit. An expression that is used twice counts
// twice.
std::size_t LengthOf(const Formula& formula);

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_INSPECT_COST_HPP_
