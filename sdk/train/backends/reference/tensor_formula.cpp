#include "sdk/train/backends/reference/tensor_formula.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/softplus.h>
#include <ATen/ops/where.h>

#include <array>
#include <numbers>
#include <stdexcept>
#include <string>
#include <uelu/scalar.hpp>

#include "sdk/formula/graph/operations.hpp"

namespace uelu::train {
namespace {

// A comparison stays boolean until something other than `where` reads it.
Tensor Apply(std::uint32_t op, const Tensor& a, const Tensor& b, const Tensor& c) {
  // clang-format off
  switch (op) {
    case UELU_OP_ADD: return a + b;
    case UELU_OP_SUBTRACT: return a - b;
    case UELU_OP_MULTIPLY: return a * b;
    case UELU_OP_DIVIDE: return a / b;
    case UELU_OP_NEGATE: return -a;
    case UELU_OP_LESS: return a < b;
    case UELU_OP_LESS_EQUAL: return a <= b;
    case UELU_OP_EQUAL: return a == b;
    case UELU_OP_NOT_EQUAL: return a != b;
    case UELU_OP_WHERE: return at::where(a, b, c);
    case UELU_OP_MIN: return a.minimum(b);
    case UELU_OP_MAX: return a.maximum(b);
    case UELU_OP_CLAMP: return a.maximum(b).minimum(c);
    case UELU_OP_ABS: return a.abs();
    case UELU_OP_POW: return a.pow(b);
    case UELU_OP_SQRT: return a.sqrt();
    case UELU_OP_EXP: return a.exp();
    case UELU_OP_EXPM1: return a.expm1();
    case UELU_OP_LOG: return a.log();
    case UELU_OP_LOG1P: return a.log1p();
    case UELU_OP_ERF: return a.erf();
    case UELU_OP_NORMAL_CDF: return (a * (-1 / std::numbers::sqrt2)).erfc_().mul_(0.5);
    case UELU_OP_TANH: return a.tanh();
    case UELU_OP_SIGMOID: return a.sigmoid();
    case UELU_OP_SOFTPLUS: return at::softplus(a);
    case UELU_OP_SIN: return a.sin();
    case UELU_OP_COS: return a.cos();
    case UELU_OP_ATAN: return a.atan();
    case UELU_OP_STOP_GRADIENT: return a;
    case UELU_OP_MEAN: return a.mean(-1, /*keepdim=*/true);
    case UELU_OP_AMAX: return a.amax(-1, /*keepdim=*/true);
    case UELU_OP_SUM: return a.sum(-1, /*keepdim=*/true);
    default: throw std::invalid_argument("the formula has the unknown operation " + std::to_string(op));
  }
  // clang-format on
}

}  // namespace

std::vector<Tensor> EvaluateOnTensors(std::span<const UeluNode> nodes,
                                      std::span<const std::uint32_t> wanted,
                                      std::span<const Tensor> inputs,
                                      std::span<const Tensor> parameters) {
  const Tensor& z = inputs[UELU_INPUT_Z];
  // Each tensor is freed after its last use.
  std::vector<int> uses = formula::CountUses(nodes, wanted);
  std::vector<Tensor> values(nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const UeluNode& node = nodes[i];
    if (uses[i] == 0) continue;
    if (node.op == UELU_OP_INPUT) {
      values[i] = inputs[node.operands[0]];
    } else if (node.op == UELU_OP_PARAMETER) {
      values[i] = parameters[node.operands[0]];
    } else if (node.op == UELU_OP_CONSTANT) {
      values[i] = at::scalar_tensor(static_cast<float>(node.constant), z.options());
    } else {
      std::array<Tensor, 3> operands;
      std::size_t count = 0;
      for (const std::uint32_t operand : formula::OperandsOf(node)) {
        const bool condition = node.op == UELU_OP_WHERE && count == 0;
        operands.at(count++) = values[operand].to(condition ? at::kBool : at::kFloat);
        if (--uses[operand] == 0) values[operand].reset();
      }
      if (formula::IsReduction(node.op)) operands[0] = operands[0].expand_as(z);
      values[i] = Apply(node.op, operands[0], operands[1], operands[2]);
    }
  }

  std::vector<Tensor> results;
  for (const std::uint32_t node : wanted) results.push_back(values[node].to(at::kFloat));
  return results;
}

std::vector<Tensor> ParametersAt(const Pass& pass, const Site& site) {
  std::vector<Tensor> values;
  for (const auto& graph : pass.blueprint.slots()[site.slot].value_from_weight) {
    const std::size_t i = values.size();
    const Tensor stored =
        site.weights.contains(i)
            ? pass[site.weights.at(i)]
            : at::scalar_tensor(pass.parameters[site.slot][i], pass.weights[0].options());
    values.push_back(
        graph ? EvaluateOnTensors(graph->nodes, {&graph->value, 1}, {&stored, 1}, {})[0] : stored);
  }
  return values;
}

}  // namespace uelu::train
