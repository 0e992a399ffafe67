// Whether a formula is another one rescaled, and how near it comes to that.
#ifndef UELU_SDK_FORMULA_SCALE_NEAREST_HPP_
#define UELU_SDK_FORMULA_SCALE_NEAREST_HPP_

#include <optional>
#include <span>
#include <uelu/formula.hpp>

namespace uelu::formula {

// The function output * g(input * z, second_input * u), for a baseline g. Each gain may be
// negative.
struct Rescaling {
  double input = 1;
  double second_input = 1;
  double output = 1;
  double distance = 0;   // the RMS of its difference from the formula, over the formula's RMS
  bool swapped = false;  // it is output * g(input * u, second_input * z)
};

// The rescaling of `baseline` that is nearest to `formula` on standard normal inputs, among input
// gains of 1/1024 to 1024. An input gain that makes no difference is 1. `values` has a value for
// each parameter. Empty if only one of the two is gated, or if either is zero or not finite there.
std::optional<Rescaling> NearestRescaling(const Formula& formula, std::span<const double> values,
                                          const Formula& baseline,
                                          std::span<const double> baseline_values);

// Whether `formula` is a rescaling of `baseline`, in value and gradients, to float32's rounding,
// on inputs from 1e-6 to 1e4 in size. That must hold whatever values training gives the parameters:
// either the two have the same trainable parameters, or those do nothing but rescale.
bool IsRescaling(const Formula& formula, const Formula& baseline);

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_SCALE_NEAREST_HPP_
