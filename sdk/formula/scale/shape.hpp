// What is left of a formula once its gains are taken away.
#ifndef UELU_SDK_FORMULA_SCALE_SHAPE_HPP_
#define UELU_SDK_FORMULA_SCALE_SHAPE_HPP_

#include <absl/status/statusor.h>

#include <uelu/formula.hpp>
#include <vector>

namespace uelu::formula {

// Two formulas of which one is a rescaling of the other have fingerprints that differ by less.
inline constexpr double kFingerprintTolerance = 1e-6;

struct Shape {
  // The input gain with which the formula bends where GELU does, so GELU's own is 1. That of
  // f(a * z) is that of f over |a|, and that of a positively homogeneous formula is 1.
  double gain = 1;
  // The same for all its rescalings, and seldom the same for another function.
  double fingerprint = 0;
  std::vector<float> profile{};  // what Distance compares
};

// InvalidArgument if training would be in vain, with a reason such as "it is constant", "it is
// linear" or "it is not finite at z = -3". Otherwise GainsOf can match its output at that gain.
absl::StatusOr<Shape> ShapeOf(const Formula& formula);

// About the RMS of the difference between the two at their gains, on standard normal inputs, over
// their own RMS. It is 0 for rescalings, and 1 if only one of the two is gated.
double Distance(const Shape& a, const Shape& b);

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_SCALE_SHAPE_HPP_
