// What makes a formula not worth training.
#ifndef UELU_SDK_FORMULA_SCALE_FLAWS_HPP_
#define UELU_SDK_FORMULA_SCALE_FLAWS_HPP_

#include <absl/status/status.h>

#include "sdk/formula/scale/agreement.hpp"

namespace uelu::formula {

// InvalidArgument, with the reason, if on standard normal inputs times `gain` the formula or one of
// its gradients is not finite in float32 or has a pole, or if it is constant, is linear, or passes
// no gradient to an input. A formula that training can bend, such as z + a * sin(z) with a = 0, is
// not linear.
absl::Status CheckForFlaws(const Trained& f, double gain);

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_SCALE_FLAWS_HPP_
