// Evaluating a formula in double, for one input or a row of them. Plots and small experiments use
// this, and the tests compare every faster form with it.
#ifndef UELU_SCALAR_HPP_
#define UELU_SCALAR_HPP_

#include <cmath>
#include <cstdint>
#include <numbers>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "abi.h"
#include "formula.hpp"

namespace uelu::formula {

// The result of any operation but an input, a parameter or a constant. Operands that the operation
// does not take are ignored. A reduction is taken over a single channel, so it gives `a`.
inline double Apply(std::uint32_t op, double a, double b, double c) {
  // Unlike std::min and std::fmin, these keep a NaN on either side.
  const auto min = [](double x, double y) { return x < y || std::isnan(x) ? x : y; };
  const auto max = [](double x, double y) { return x > y || std::isnan(x) ? x : y; };
  // clang-format off
  switch (op) {
    case UELU_OP_ADD: return a + b;
    case UELU_OP_SUBTRACT: return a - b;
    case UELU_OP_MULTIPLY: return a * b;
    case UELU_OP_DIVIDE: return a / b;
    case UELU_OP_NEGATE: return -a;
    case UELU_OP_LESS: return a < b ? 1 : 0;
    case UELU_OP_LESS_EQUAL: return a <= b ? 1 : 0;
    case UELU_OP_EQUAL: return a == b ? 1 : 0;
    case UELU_OP_NOT_EQUAL: return a != b ? 1 : 0;
    case UELU_OP_WHERE: return a != 0 ? b : c;
    case UELU_OP_MIN: return min(a, b);
    case UELU_OP_MAX: return max(a, b);
    case UELU_OP_CLAMP: return min(max(a, b), c);
    case UELU_OP_ABS: return std::abs(a);
    case UELU_OP_POW: return std::pow(a, b);
    case UELU_OP_SQRT: return std::sqrt(a);
    case UELU_OP_EXP: return std::exp(a);
    case UELU_OP_EXPM1: return std::expm1(a);
    case UELU_OP_LOG: return std::log(a);
    case UELU_OP_LOG1P: return std::log1p(a);
    case UELU_OP_ERF: return std::erf(a);
    case UELU_OP_NORMAL_CDF: return 0.5 * std::erfc(-a / std::numbers::sqrt2);
    case UELU_OP_TANH: return std::tanh(a);
    case UELU_OP_SIGMOID: return 1 / (1 + std::exp(-a));
    case UELU_OP_SOFTPLUS: return max(a, 0) + std::log1p(std::exp(-std::abs(a)));
    case UELU_OP_SIN: return std::sin(a);
    case UELU_OP_COS: return std::cos(a);
    case UELU_OP_ATAN: return std::atan(a);
    case UELU_OP_STOP_GRADIENT: case UELU_OP_MEAN: case UELU_OP_AMAX: case UELU_OP_SUM: return a;
    default: break;
  }
  // clang-format on
  throw std::invalid_argument("the formula has operation " + std::to_string(op) +
                              ", which is newer than this plugin; build the plugin again");
}

inline bool IsReduction(std::uint32_t op) { return op >= UELU_OP_MEAN && op <= UELU_OP_SUM; }

// Each parameter's value at the start of training.
inline std::vector<double> InitialValues(const Formula& formula) {
  std::vector<double> values;
  values.reserve(formula.parameters.size());
  for (const Parameter& parameter : formula.parameters) values.push_back(parameter.value);
  return values;
}

// The value of every node in every channel of a row, at [node * channels + channel]. The callback
// `leaf(node, channel)` supplies the values of the inputs and the parameters. Every node's result
// is rounded to `Number`.
template <typename Number = double, typename Leaf>
std::vector<Number> EvaluateRow(std::span<const UeluNode> nodes, std::size_t channels,
                                const Leaf& leaf) {
  std::vector<Number> values(nodes.size() * channels);
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const UeluNode& node = nodes[i];
    const auto operand = [&](int which, std::size_t channel) {
      return values[node.operands[which] * channels + channel];
    };
    double reduced = node.op == UELU_OP_AMAX ? operand(0, 0) : 0;
    for (std::size_t c = 0; IsReduction(node.op) && c < channels; ++c)
      reduced =
          Apply(node.op == UELU_OP_AMAX ? UELU_OP_MAX : UELU_OP_ADD, reduced, operand(0, c), 0);
    if (node.op == UELU_OP_MEAN) reduced /= static_cast<double>(channels);

    for (std::size_t c = 0; c < channels; ++c) {
      double value = IsReduction(node.op) ? reduced : node.constant;
      if (node.op == UELU_OP_INPUT || node.op == UELU_OP_PARAMETER) {
        value = leaf(node, c);
      } else if (node.op != UELU_OP_CONSTANT && !IsReduction(node.op)) {
        value = Apply(node.op, operand(0, c), operand(1, c), operand(2, c));
      }
      values[i * channels + c] = static_cast<Number>(value);
    }
  }
  return values;
}

// The value of every node, for one channel with the input `z`. The input u is 1.
inline std::vector<double> EvaluateNodes(std::span<const UeluNode> nodes, double z,
                                         std::span<const double> parameters) {
  return EvaluateRow(nodes, 1, [&](const UeluNode& leaf, std::size_t /*channel*/) {
    if (leaf.op == UELU_OP_PARAMETER) return parameters[leaf.operands[0]];
    return leaf.operands[0] == UELU_INPUT_Z ? z : 1.0;
  });
}

}  // namespace uelu::formula

#endif  // UELU_SCALAR_HPP_
