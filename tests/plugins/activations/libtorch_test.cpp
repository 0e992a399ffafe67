// The baselines against LibTorch's own functions and autograd.
#include <ATen/ops/elu.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/hardswish.h>
#include <ATen/ops/leaky_relu.h>
#include <ATen/ops/mish.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/silu.h>
#include <gtest/gtest.h>

#include <cmath>

#include "sdk/formula/inspect/sampler.hpp"
#include "tests/plugins/activations/shipped.hpp"

namespace uelu::testing {
namespace {

using at::Tensor;
using Reference = Tensor (*)(const Tensor& z, const Tensor& parameter);

Tensor Variable(double value) { return at::scalar_tensor(value, at::kDouble).requires_grad_(); }

void ExpectClose(double actual, const Tensor& reference) {
  const auto expected = reference.item<double>();
  EXPECT_NEAR(actual, expected, 2e-6 * std::max(1.0, std::abs(expected)));
}

void ExpectSame(const Formula& formula, Reference reference) {
  const formula::Sampler sampler(formula);
  const Parameter first = formula.parameters.empty() ? Parameter{} : formula.parameters[0];
  for (const float input : {-40.0F, -5.5F, -2.0F, -0.75F, -1e-3F, 0.0F, 0.3F, 1.0F, 2.5F, 40.0F}) {
    SCOPED_TRACE(input);
    const Tensor z = Variable(input);
    const Tensor parameter = Variable(first.value);
    const Tensor y = reference(z, parameter);
    y.backward();
    const formula::Sample sample = sampler.InKernel(input);
    ExpectClose(sample.value, y);
    ExpectClose(sample.by_input, z.grad());
    if (first.kind == UELU_PARAMETER_TRAINABLE)
      ExpectClose(sample.by_parameter[0], parameter.grad());
  }
}

TEST(Activations, MatchLibTorch) {
  using T = const Tensor&;
  for (const auto& [name, reference] : std::vector<std::pair<const char*, Reference>>{
           {"relu", [](T z, T) { return z.relu(); }},
           {"silu", [](T z, T) { return at::silu(z); }},
           {"gelu", [](T z, T) { return at::gelu(z); }},
           {"gelu_tanh", [](T z, T) { return at::gelu(z, "tanh"); }},
           {"mish", [](T z, T) { return at::mish(z); }},
           {"elu", [](T z, T) { return at::elu(z); }},
           {"leaky_relu", [](T z, T) { return at::leaky_relu(z); }},
           {"prelu", [](T z, T slope) { return z.prelu(slope); }},
           {"squared_relu", [](T z, T) { return z.relu().square(); }},
           {"tswish", [](T z, T slope) { return z.mul(z.mul(slope).sigmoid()); }},
           {"tuelu", [](T z, T beta) { return z.mul(z.div(beta.mul(2)).add(0.5).clamp(0, 1)); }}}) {
    SCOPED_TRACE(name);
    ExpectSame(ShippedActivation(name).formula, reference);
  }
}

TEST(Activations, UeluOfWidthThreeIsHardSwish) {
  Formula uelu3 = ShippedActivation("uelu").formula;
  uelu3.parameters[0].value = 3;
  ExpectSame(uelu3, [](const Tensor& z, const Tensor&) { return at::hardswish(z); });
}

}  // namespace
}  // namespace uelu::testing
