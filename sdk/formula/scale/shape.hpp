// What is left of a formula once its gains are taken away.
#ifndef UELU_SDK_FORMULA_SCALE_SHAPE_HPP_
#define UELU_SDK_FORMULA_SCALE_SHAPE_HPP_

#include <absl/status/statusor.h>

#include <uelu/formula.hpp>
#include <vector>

namespace uelu::formula {

// A rescaling moves a fingerprint by about 1e-12, and rounding the constants to float32 by about
// 1e-7. Fingerprints are spread over a few units.
inline constexpr double kFingerprintTolerance = 1e-6;

struct Shape {
  // The input gain with which the formula bends where GELU does, so GELU's own is 1 and SiLU's is
  // 1.64. That of f(a * z) is that of f over |a|. It is 1 for a positively homogeneous formula, and
  // a bend that needs a gain beyond about 1e-4 or 1e4 is passed over, as an epsilon's is. It has
  // three digits, so that machines whose exp differs in the last bit agree on it.
  double gain = 1;
  // The same for its rescalings, and seldom the same for another function. It falls short mostly on
  // gated formulas. About one random one in 50 has a rescaling with another fingerprint, as when z
  // and u mix inside a fast oscillation. Those like normal_cdf(gelu(z) * u), which are flat
  // whenever u is tiny or huge, share one.
  double fingerprint = 0;
  std::vector<float> profile{};  // what Distance compares
};

// `formula` must have passed Check. InvalidArgument if training would be in vain, with a reason
// such as "it is constant", "it is linear", "it has no gradient" or "it is not finite at z = -3".
// Otherwise GainsOf can match its output at that gain.
absl::StatusOr<Shape> ShapeOf(const Formula& formula);

// About the RMS of the difference between the two at their gains, on standard normal inputs, over
// their own RMS, with the signs that bring them nearest. It is 1 if only one of the two is gated.
// It is 0 for a rescaling, unless that gives z and u gains of different sizes and u bends too.
double Distance(const Shape& a, const Shape& b);

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_SCALE_SHAPE_HPP_
