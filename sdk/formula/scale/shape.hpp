// A formula's shape: a description that does not depend on its input and output gains. A search
// uses it to recognise rescalings, and to measure how alike two formulas are.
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
  // The input gain that makes the formula bend at the same scale as GELU. It is 1 for GELU and 1.64
  // for SiLU, and the gain of f(a * z) is the gain of f divided by |a|. It is 1 for a positively
  // homogeneous formula. A bend that needs a gain outside about 1e-4 to 1e4, such as one from an
  // epsilon, is ignored. The gain is rounded to three digits, so that machines whose exp differs in
  // the last bit agree on it.
  double gain = 1;
  // Equal for rescalings of one formula, and seldom equal for different functions. Most exceptions
  // are gated formulas. About one random gated formula in 50 has a rescaling with another
  // fingerprint, as when z and u mix inside a fast oscillation. And those that are flat whenever u
  // is tiny or huge, such as normal_cdf(gelu(z) * u), all share one fingerprint.
  double fingerprint = 0;
  std::vector<float> profile{};  // its normalised values at fixed points, for Distance
};

// `formula` must have passed Check. InvalidArgument if training would be in vain, with a reason
// such as "it is constant", "it is linear", "it has no gradient" or "it is not finite at z = -3".
// Otherwise GainsOf can match its output at that gain.
absl::StatusOr<Shape> ShapeOf(const Formula& formula);

// Roughly the relative RMS difference between two formulas on standard normal inputs, with each at
// its own `gain`, and with the signs that bring them nearest. It is 1 if only one of the two is
// gated. It is 0 for a rescaling, unless that gives z and u gains of different magnitudes and the
// formula is non-linear in u.
double Distance(const Shape& a, const Shape& b);

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_SCALE_SHAPE_HPP_
