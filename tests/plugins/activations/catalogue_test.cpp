// The catalogue's kernels against autograd in float64: of PyTorch's own function where it has one,
// and else of the published formula.
#include <ATen/ATen.h>
#include <gtest/gtest.h>

#include <map>

#include "sdk/formula/emit/kernel.hpp"
#include "sdk/formula/inspect/sampler.hpp"
#include "tests/plugins/activations/shipped.hpp"

namespace uelu::testing {
namespace {

struct Variables {
  at::Tensor z;
  at::Tensor u;
  std::map<std::string, at::Tensor> parameters{};

  const at::Tensor& operator[](const std::string& name) const { return parameters.at(name); }
};

at::Tensor RmsNormalised(const at::Tensor& x) { return at::rms_norm(x, {x.size(-1)}, {}, 1e-6); }

at::Tensor Pade(const Variables& v) {
  at::Tensor above = v["a0"];
  at::Tensor below = at::ones_like(v.z);
  for (int i = 1; i <= 5; ++i) above = above + v["a" + std::to_string(i)] * v.z.pow(i);
  for (int i = 1; i <= 4; ++i) below = below + (v["b" + std::to_string(i)] * v.z.pow(i)).abs();
  return above / below;
}

at::Tensor Hinges(const Variables& v) {
  at::Tensor y = v.z.relu();
  for (int i = 1; i <= 5; ++i)
    y = y + v["a" + std::to_string(i)] * (v["b" + std::to_string(i)] - v.z).relu();
  return y;
}

const std::map<std::string, at::Tensor (*)(const Variables&)>& Published() {
  using V = const Variables&;
  static const std::map<std::string, at::Tensor (*)(V)> kPublished = {
      {"identity", [](V v) { return v.z * 1; }},
      {"sigmoid", [](V v) { return v.z.sigmoid(); }},
      {"tanh", [](V v) { return v.z.tanh(); }},
      {"relu6", [](V v) { return at::relu6(v.z); }},
      {"leaky_relu", [](V v) { return at::leaky_relu(v.z); }},
      {"prelu", [](V v) { return v.z.prelu(v["slope"]); }},
      {"elu", [](V v) { return at::elu(v.z); }},
      {"gelu_tanh", [](V v) { return at::gelu(v.z, "tanh"); }},
      {"mish", [](V v) { return at::mish(v.z); }},
      {"hardtanh", [](V v) { return at::hardtanh(v.z); }},
      {"hardsigmoid", [](V v) { return at::hardsigmoid(v.z); }},
      {"hardswish", [](V v) { return at::hardswish(v.z); }},
      {"celu", [](V v) { return at::celu(v.z); }},
      {"selu", [](V v) { return at::selu(v.z); }},
      {"softplus", [](V v) { return at::softplus(v.z); }},
      {"softsign", [](V v) { return v.z / (v.z.abs() + 1); }},
      {"logsigmoid", [](V v) { return at::log_sigmoid(v.z); }},
      {"tanhshrink", [](V v) { return v.z - v.z.tanh(); }},
      {"hardshrink", [](V v) { return v.z.hardshrink(); }},
      {"softshrink", [](V v) { return at::softshrink(v.z); }},
      {"squared_relu", [](V v) { return v.z.relu().square(); }},
      {"tswish", [](V v) { return v.z * (v["slope"] * v.z).sigmoid(); }},
      {"hard_mish", [](V v) { return 0.5 * v.z * (v.z + 2).clamp(0, 2); }},
      {"quick_gelu", [](V v) { return at::silu(1.702 * v.z) / 1.702; }},
      {"gelu_10", [](V v) { return at::gelu(v.z).clamp(-10, 10); }},
      {"gelu_sine", [](V v) { return at::gelu(v.z) + 0.1 * v.z.sin(); }},
      {"laplace",
       [](V v) { return 0.5 * (1 + ((v.z - 0.707107) / (0.282095 * std::sqrt(2))).erf()); }},
      {"squareplus", [](V v) { return (v.z + (v.z.square() + 4).sqrt()) / 2; }},
      {"squared_leaky_relu", [](V v) { return at::leaky_relu(v.z, 0.5).square(); }},
      {"sqrtsoftplus", [](V v) { return at::softplus(v.z).sqrt(); }},
      {"golu", [](V v) { return v.z * (-(-v.z).exp()).exp(); }},
      {"telu", [](V v) { return v.z * v.z.exp().tanh(); }},
      {"xielu",
       [](V v) {
         return 0.5 * v.z + at::where(v.z > 0, v["alpha_p"] * v.z.square(),
                                      v["alpha_n"] * (v.z.clamp_max(-1e-6).expm1() - v.z));
       }},
      {"xiprelu",
       [](V v) {
         return 0.5 * v.z + v["alpha_p"] * v.z.relu().square() +
                v["alpha_n"] * (-v.z).relu().square();
       }},
      {"star_relu", [](V v) { return v["scale"] * v.z.relu().square() + v["bias"]; }},
      {"poly_relu",
       [](V v) {
         return v["a3"] * v.z.relu().pow(3) + v["a2"] * v.z.relu().square() + v["a1"] * v.z.relu() +
                v["a0"];
       }},
      {"polynorm",
       [](V v) {
         return v["a3"] * RmsNormalised(v.z.pow(3)) + v["a2"] * RmsNormalised(v.z.square()) +
                v["a1"] * RmsNormalised(v.z) + v["a0"];
       }},
      {"solu",
       [](V v) {
         return v["scale"] * at::layer_norm(v.z * v.z.softmax(-1), {v.z.size(-1)}) + v["bias"];
       }},
      {"smu", [](V v) { return (1.01 * v.z + 0.99 * v.z * (v["mu"] * 0.99 * v.z).erf()) / 2; }},
      {"smu1", [](V v) { return (1.01 * v.z + at::hypot(0.99 * v.z, v["mu"])) / 2; }},
      {"snake", [](V v) { return v.z + (v["alpha"] * v.z).sin().square() / v["alpha"]; }},
      {"snake_beta", [](V v) { return v.z + (v["alpha"] * v.z).sin().square() / v["beta"]; }},
      {"pau", [](V v) { return Pade(v); }},
      {"apl", [](V v) { return Hinges(v); }},
      {"jump_relu",
       [](V v) {
         return v.z * (v.z > v["threshold"]) -
                v["threshold"] * ((v.z - v["threshold"]).abs() < 0.0005) +
                (v["threshold"] * ((v.z - v["threshold"]).abs() < 0.0005)).detach();
       }},
      {"acon_c",
       [](V v) {
         return at::silu(v["beta"] * (v["p1"] - v["p2"]) * v.z) / v["beta"] + v["p2"] * v.z;
       }},
      {"glu", [](V v) { return at::glu(at::cat({v.u, v.z}, 1)); }},
      {"bilinear", [](V v) { return v.z * v.u; }},
      {"reglu", [](V v) { return v.z.relu() * v.u; }},
      {"geglu", [](V v) { return at::gelu(v.z) * v.u; }},
      {"swiglu", [](V v) { return at::silu(v.z) * v.u; }},
      {"swiglu_oss",
       [](V v) { return at::silu(1.702 * v.z.clamp_max(7)) / 1.702 * (v.u.clamp(-7, 7) + 1); }},
      {"drelu", [](V v) { return v.z.relu() * v.u.relu(); }},
      {"situ_glu",
       [](V v) { return 4 * (v.z / 4).tanh() * v.z.sigmoid() * 25 * (v.u / 25).tanh(); }},
      {"maxout", [](V v) { return v.z.maximum(v.u); }},
      {"statistical_top_k",
       [](V v) {
         const at::Tensor cutoff =
             v.z.mean(-1, true) +
             v.z.std(-1, /*unbiased=*/false, true) * at::special_ndtri(v.z.new_full({}, 0.95));
         return at::gelu((v.z - cutoff).relu(), "tanh") * v.u;
       }},
      {"dyt", [](V v) { return (v["alpha"] * v.z).tanh(); }},
      {"derf", [](V v) { return (v["alpha"] * v.z + v["shift"]).erf(); }},
      {"gated_attention", [](V v) { return v.z * v.u.sigmoid(); }},
      {"soft_cap", [](V v) { return 30 * (v.z / 30).tanh(); }},
  };
  return kPublished;
}

void ExpectNear(const at::Tensor& ours, const at::Tensor& theirs, double tolerance,
                const std::string& what) {
  const at::Tensor error = (ours - theirs).abs() / theirs.abs().clamp_min(1);
  EXPECT_LE(error.max().item<double>(), tolerance) << what;
}

TEST(Catalogue, HasThePublishedValuesAndGradients) {
  // The second row has every kink.
  const at::Tensor z =
      at::tensor({-0.75, -1e-3, 1.2e-3, 0.3,  2.5,  -1.7, 1.1, -2.2, 0.9, 0.05, -0.3, 1.9, 0.6,
                  -12.0, -5.5,  -3.0,   -2.0, -1.0, -0.5, 0.0, 0.5,  1.0, 3.0,  6.0,  7.0, 11.0},
                 at::kFloat)
          .view({2, 13});
  const at::Tensor u = z.flip({0, 1}).mul(0.75).add(0.125).contiguous();
  const at::Tensor upstream = at::arange(26, at::kFloat).sin().view({2, 13});
  EXPECT_EQ(Published().size(), LoadShippedPlugin("catalogue").activation_count);

  for (const auto& [name, published] : Published()) {
    SCOPED_TRACE(name);
    const Formula formula = ShippedActivation(name).formula;
    const std::vector<double> typical = formula::TypicalValues(formula);
    const std::vector<float> values(typical.begin(), typical.end());
    std::vector<double> sums(values.size());
    std::vector<formula::Binding> bindings;
    Variables v{z.to(at::kDouble).requires_grad_(), u.to(at::kDouble).requires_grad_()};
    for (std::size_t i = 0; i < values.size(); ++i) {
      bindings.push_back({&values[i], formula::Varies::kNever, &sums[i]});
      v.parameters[formula.parameters[i].name] =
          at::scalar_tensor(values[i], at::kDouble).requires_grad_();
    }
    const at::Tensor expected = published(v);
    expected.backward(upstream);

    const at::Tensor y = at::empty_like(z), dz = at::empty_like(z), du = at::empty_like(z);
    const formula::Kernel kernel(formula);
    const formula::Inputs<const float> inputs{z.data_ptr<float>(), u.data_ptr<float>()};
    kernel.Forward({2, 13}, bindings, inputs, y.data_ptr<float>());
    kernel.Backward({2, 13}, bindings, inputs, upstream.data_ptr<float>(),
                    {dz.data_ptr<float>(), du.data_ptr<float>()});
    ExpectNear(y, expected, 3e-6, "value");
    ExpectNear(dz, v.z.grad(), 1e-5, "by z");
    if (v.u.grad().defined()) ExpectNear(du, v.u.grad(), 1e-5, "by u");
    for (std::size_t i = 0; i < values.size(); ++i) {
      const Parameter& parameter = formula.parameters[i];
      if (parameter.kind != UELU_PARAMETER_TRAINABLE) continue;
      ExpectNear(at::scalar_tensor(sums[i], at::kDouble), v[parameter.name].grad(), 1e-5,
                 parameter.name);
    }
  }
}

TEST(Catalogue, HasThePublishedStartsAndScopes) {
  const auto first = [](const char* name) {
    return ShippedActivation(name).formula.parameters.at(0);
  };
  EXPECT_EQ(first("xielu"),
            (Parameter{"alpha_p", UELU_PARAMETER_TRAINABLE, 0.8, 0, 0.0, 0, UELU_SCOPE_LAYER}));
  EXPECT_EQ(first("polynorm").scope, UELU_SCOPE_LAYER);
  EXPECT_EQ(first("snake").scope, UELU_SCOPE_CHANNEL);
  EXPECT_EQ(first("acon_c").spread, 1);
  EXPECT_EQ(first("apl").spread, 0.2);
  EXPECT_TRUE(first("apl").uniform);
}

}  // namespace
}  // namespace uelu::testing
