// A formula's natural input scales. Multiplying its inputs by them undoes any rescaling, except for
// the signs.
#ifndef UELU_SDK_FORMULA_SCALE_UNITS_HPP_
#define UELU_SDK_FORMULA_SCALE_UNITS_HPP_

#include <span>
#include <uelu/formula.hpp>
#include <vector>

namespace uelu::formula {

// A gain so small that only the formula's leading term in that input is left.
inline constexpr double kVanishingGain = 1e-90;

// Input gains with which the formula bends on standard normal inputs. The units of f(a * z, b * u)
// are the units of f divided by |a| and |b|, to about 1e-10. A gain that makes no difference is 1.
struct Units {
  double z = 1;
  double u = 1;
};

// Mostly there is one answer. If neither input bends alone, as in max(z, u) or tanh(z * u), there
// are two: in each, one input has the `chosen` gain, and that fixes the other's.
std::vector<Units> UnitsOf(const Formula& formula, std::span<const double> parameters,
                           double chosen = 1);

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_SCALE_UNITS_HPP_
