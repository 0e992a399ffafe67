#include "sdk/formula/graph/range.hpp"

#include <algorithm>
#include <cmath>
#include <uelu/scalar.hpp>

#include "sdk/formula/graph/operations.hpp"

namespace uelu::formula {
namespace {

constexpr double kLeastPositive = std::numeric_limits<double>::min();

// The range of an operation that is monotonic in each operand, whose extremes are at the corners.
Interval AtCorners(std::uint32_t op, Interval a, Interval b = {}, Interval c = {}) {
  Interval range{Interval().high, Interval().low};
  for (const double x : {a.low, a.high}) {
    for (const double y : {b.low, b.high}) {
      for (const double w : {c.low, c.high}) {
        const double value = op == UELU_OP_MULTIPLY && (x == 0 || y == 0) ? 0 : Apply(op, x, y, w);
        if (std::isnan(value)) return {};
        range = {std::min(range.low, value), std::max(range.high, value)};
      }
    }
  }
  return range;
}

Interval Rising(std::uint32_t op, Interval a, double least = Interval().low) {
  return {Apply(op, std::max(a.low, least), 0, 0), Apply(op, std::max(a.high, least), 0, 0)};
}

Interval Magnitudes(Interval a) {
  return {std::max({a.low, -a.high, 0.0}), std::max(-a.low, a.high)};
}

Interval AboveZero(Interval a) {
  return {std::max(a.low, kLeastPositive), std::max(a.high, kLeastPositive)};
}

Interval OfPower(Interval base, Interval exponent) {
  if (exponent.low == exponent.high && std::fmod(exponent.low, 2) == 0) base = Magnitudes(base);
  return base.low >= 0 ? AtCorners(UELU_OP_POW, {base.low + 0.0, base.high + 0.0}, exponent)
                       : Interval();
}

}  // namespace

Interval RangeOf(const UeluNode& node, std::span<const Interval> earlier) {
  if (node.op == UELU_OP_CONSTANT) return {node.constant, node.constant};
  if (OperandsOf(node).empty()) return {};
  if (IsComparison(node)) return {0, 1};
  const Interval a = earlier[node.operands[0]];
  const Interval b = earlier[node.operands[1]];
  const Interval c = earlier[node.operands[2]];
  // clang-format off
  switch (node.op) {
    case UELU_OP_ADD: case UELU_OP_MIN: case UELU_OP_MAX: case UELU_OP_CLAMP:
      return {Apply(node.op, a.low, b.low, c.low), Apply(node.op, a.high, b.high, c.high)};
    case UELU_OP_SUBTRACT: return {a.low - b.high, a.high - b.low};
    case UELU_OP_NEGATE: return {-a.high, -a.low};
    case UELU_OP_MULTIPLY:
      if (node.operands[0] == node.operands[1]) return OfPower(a, {2, 2});
      return AtCorners(node.op, a, b);
    case UELU_OP_DIVIDE: return b.Contains(0) ? Interval() : AtCorners(node.op, a, b);
    case UELU_OP_WHERE: return {std::min(b.low, c.low), std::max(b.high, c.high)};
    case UELU_OP_ABS: return Magnitudes(a);
    case UELU_OP_POW: return OfPower(a, b);
    case UELU_OP_SQRT: case UELU_OP_LOG: return Rising(node.op, a, 0);
    case UELU_OP_LOG1P: return Rising(node.op, a, -1);
    case UELU_OP_EXP: case UELU_OP_NORMAL_CDF: case UELU_OP_SIGMOID: case UELU_OP_SOFTPLUS:
      return AboveZero(Rising(node.op, a));
    case UELU_OP_EXPM1: case UELU_OP_ERF: case UELU_OP_TANH: case UELU_OP_ATAN:
      return Rising(node.op, a);
    case UELU_OP_SIN: case UELU_OP_COS: return {-1, 1};
    case UELU_OP_STOP_GRADIENT: case UELU_OP_MEAN: case UELU_OP_AMAX: return a;
    case UELU_OP_SUM: return AtCorners(UELU_OP_MULTIPLY, a, {1, Interval().high});
    default: return {};
  }
  // clang-format on
}

}  // namespace uelu::formula
