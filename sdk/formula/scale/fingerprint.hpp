// A numerical hash that is the same for all rescalings of a formula. Shape::fingerprint gives its
// limits.
#ifndef UELU_SDK_FORMULA_SCALE_FINGERPRINT_HPP_
#define UELU_SDK_FORMULA_SCALE_FINGERPRINT_HPP_

#include <uelu/formula.hpp>

namespace uelu::formula {

// It is finite, and negative only if the formula is gated. `formula` must have passed Check.
double FingerprintOf(const Formula& formula);

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_SCALE_FINGERPRINT_HPP_
