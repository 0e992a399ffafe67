// Finding the operation through which a formula stops being finite.
#ifndef UELU_SDK_FORMULA_BLAME_HPP_
#define UELU_SDK_FORMULA_BLAME_HPP_

#include <span>
#include <string>
#include <uelu/formula.hpp>

namespace uelu::formula {

// Such as "exp(z) is inf at z = 95.3", in float32 and with those values of the parameters. Empty if
// the value and its gradients are finite there.
std::string Blame(const Formula& formula, float z, std::span<const double> parameters);

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_BLAME_HPP_
