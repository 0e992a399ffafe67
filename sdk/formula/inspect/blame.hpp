// Finding the operation at which a formula's value or gradient first becomes infinite or NaN.
#ifndef UELU_SDK_FORMULA_INSPECT_BLAME_HPP_
#define UELU_SDK_FORMULA_INSPECT_BLAME_HPP_

#include <span>
#include <string>
#include <uelu/formula.hpp>

#include "sdk/formula/emit/kernel.hpp"

namespace uelu::formula {

// Evaluates one row in float32, and explains the first channel whose value or gradient is not
// finite, as in "exp(z) is inf at z = 95.3". Empty if they are all finite, or if an input or a
// parameter is itself not finite.
std::string Blame(const Formula& formula, std::int64_t channels,
                  std::span<const Binding> parameters, Inputs<const float> inputs);

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_INSPECT_BLAME_HPP_
