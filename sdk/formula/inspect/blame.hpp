// Finding the operation through which a formula stops being finite.
#ifndef UELU_SDK_FORMULA_INSPECT_BLAME_HPP_
#define UELU_SDK_FORMULA_INSPECT_BLAME_HPP_

#include <span>
#include <string>
#include <uelu/formula.hpp>

#include "sdk/formula/emit/kernel.hpp"

namespace uelu::formula {

// Such as "exp(z) is inf at z = 95.3", for the first channel of one row that has a fault in
// float32. Empty if the values and gradients are finite, or if an input or parameter is not.
std::string Blame(const Formula& formula, std::int64_t channels,
                  std::span<const Binding> parameters, Inputs<const float> inputs);

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_INSPECT_BLAME_HPP_
