#include "sdk/formula/scalar.hpp"

#include <cmath>
#include <limits>
#include <numbers>

namespace uelu::formula {
namespace {

// Unlike std::min and std::fmin, these keep a NaN on either side.
double Min(double a, double b) { return a < b || std::isnan(a) ? a : b; }
double Max(double a, double b) { return a > b || std::isnan(a) ? a : b; }

}  // namespace

double Apply(std::uint32_t op, double a, double b, double c) {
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
    case UELU_OP_MIN: return Min(a, b);
    case UELU_OP_MAX: return Max(a, b);
    case UELU_OP_CLAMP: return Min(Max(a, b), c);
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
    case UELU_OP_SOFTPLUS: return Max(a, 0) + std::log1p(std::exp(-std::abs(a)));
    case UELU_OP_SIN: return std::sin(a);
    case UELU_OP_COS: return std::cos(a);
    case UELU_OP_ATAN: return std::atan(a);
    case UELU_OP_STOP_GRADIENT: return a;
    default: return std::numeric_limits<double>::quiet_NaN();
  }
  // clang-format on
}

std::vector<double> InitialValues(const Formula& formula) {
  std::vector<double> values;
  values.reserve(formula.parameters.size());
  for (const Parameter& parameter : formula.parameters) values.push_back(parameter.value);
  return values;
}

std::vector<double> EvaluateNodes(std::span<const UeluNode> nodes, double z,
                                  std::span<const double> parameters) {
  std::vector<double> values(nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const auto& [op, operands, constant] = nodes[i];
    if (op == UELU_OP_INPUT) {
      values[i] = z;
    } else if (op == UELU_OP_PARAMETER) {
      values[i] = parameters[operands[0]];
    } else if (op == UELU_OP_CONSTANT) {
      values[i] = constant;
    } else {
      values[i] = Apply(op, values[operands[0]], values[operands[1]], values[operands[2]]);
    }
  }
  return values;
}

}  // namespace uelu::formula
