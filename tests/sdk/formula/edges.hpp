// Holding a kernel's operations to the scalar oracle, where float32 is most likely to go wrong.
#ifndef UELU_TESTS_SDK_FORMULA_EDGES_HPP_
#define UELU_TESTS_SDK_FORMULA_EDGES_HPP_

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <uelu/scalar.hpp>
#include <vector>

#include "sdk/formula/graph/operations.hpp"

namespace uelu::formula {

using Limits = std::numeric_limits<float>;
using Operands = std::array<std::vector<float>, 3>;

inline std::vector<float> EdgeInputs() {
  std::vector<float> inputs{Limits::quiet_NaN()};
  for (const float size : {0.0F, 1e-30F, 1e-8F, 0.5F, 1.0F, 2.0F, 3.0F, 20.5F, 88.5F, 89.0F, 104.0F,
                           200.0F, 5e4F, 1e20F, Limits::max(), Limits::infinity()}) {
    inputs.insert(inputs.end(), {size, -size});
  }
  return inputs;
}

inline Operands EdgeOperands() {
  std::vector<float> z, p, q;
  for (const float a : EdgeInputs()) {
    for (const float b : EdgeInputs()) {
      for (const float c : {-1.0F, 2.0F, Limits::infinity(), Limits::quiet_NaN()}) {
        z.push_back(a);
        p.push_back(b);
        q.push_back(c);
      }
    }
  }
  return {z, p, q};
}

// Within `ulps` of the larger of the result and `scale`; an infinity or NaN must be the same one.
inline bool Matches(float actual, double expected, double ulps,
                    double scale = Limits::min() * 1e7) {
  const auto rounded = static_cast<float>(expected);
  if (std::isnan(expected)) return std::isnan(actual);
  if (std::isinf(rounded)) return actual == rounded;
  return std::abs(actual - expected) <=
         ulps * Limits::epsilon() * std::max(std::abs(expected), scale);
}

// op(z, p, q), cut to the operation's arity.
inline Formula Single(const Operation& operation) {
  Formula formula{
      {{UELU_OP_INPUT, {}, 0}, {UELU_OP_PARAMETER, {0}, 0}, {UELU_OP_PARAMETER, {1}, 0}},
      {{"p"}, {"q"}},
      3};
  UeluNode& node = formula.nodes.emplace_back(UeluNode{operation.op, {}, 0});
  for (std::uint32_t i = 0; i < operation.arity; ++i) node.operands[i] = i;
  return formula;
}

inline void ExpectResults(const Operation& operation, const Operands& operands,
                          const std::vector<float>& y) {
  const auto& [z, p, q] = operands;
  for (std::size_t i = 0; i < z.size(); ++i) {
    // A relative error of one ulp in z is one of z^2 ulps in the normal distribution's tail.
    double ulps = operation.op == UELU_OP_POW ? 16 : 4;
    if (operation.op == UELU_OP_NORMAL_CDF && z[i] < 0) ulps += std::min(z[i] * z[i], 200.0F);
    const bool is_wave = operation.op == UELU_OP_SIN || operation.op == UELU_OP_COS;
    const double expected = Apply(operation.op, z[i], p[i], q[i]);
    ASSERT_TRUE(is_wave ? Matches(y[i], expected, ulps, 1) : Matches(y[i], expected, ulps))
        << operation.spelling << " of " << z[i] << ", " << p[i] << ", " << q[i] << " is " << y[i]
        << ", not " << expected;
  }
}

}  // namespace uelu::formula

#endif  // UELU_TESTS_SDK_FORMULA_EDGES_HPP_
