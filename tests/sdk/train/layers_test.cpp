// Each layer on the CPU back end against the reference: values and gradients, on odd sizes.
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <absl/strings/str_cat.h>
#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <mutex>

#include "sdk/base/status.hpp"
#include "sdk/formula/text/parse.hpp"
#include "sdk/train/backends/cpu/tensors.hpp"
#include "sdk/train/layers/attention.hpp"
#include "sdk/train/layers/layer_norm.hpp"
#include "sdk/train/layers/mlp.hpp"
#include "sdk/train/layers/residual.hpp"
#include "tests/sdk/train/learners.hpp"
#include "tests/support/instruction_sets.hpp"

namespace uelu::train {
namespace {

using Layer = std::function<Tensor(const Pass&, const Tensor&)>;

struct Case {
  std::function<Layer(Blueprint&)> make_layer;
  std::int64_t positions = 7;
  std::int64_t width = 21;
  std::int64_t output_positions = positions;
  std::int64_t output_width = width;
  std::int64_t classes = 19;
  Formula formula = testing::ShippedFormula("tuelu");
};

constexpr std::int64_t kSamples = 5;
constexpr std::int64_t kIds = 97;

// The layer between an embedding, whose gradient shows the layer's by its input, and a head.
struct Harness final : Model {
  Harness(Blueprint& b, const Case& c, std::map<std::int64_t, Tensor>& seen)
      : length(c.positions),
        input(b, "input", kIds, c.width, Init::Normal(1)),
        layer(c.make_layer(b)),
        output(b, "head", c.output_width, c.classes),
        outputs(seen) {}

  Tensor Features(const Pass& pass, const Tensor& ids) const override {
    Tensor y = layer(pass, input(pass, ids));
    const std::scoped_lock lock(mutex);
    outputs[pass.first_sample] = y.detach().to(at::kFloat);
    return y;
  }
  const Linear& head() const override { return output; }
  std::int64_t positions() const override { return length; }

  std::int64_t length;
  Embedding input;
  Layer layer;
  Linear output;
  std::map<std::int64_t, Tensor>& outputs;
  mutable std::mutex mutex;
};

// Everything that a step gives, by name.
std::map<std::string, Tensor> Results(const Case& c, std::unique_ptr<Backend> backend) {
  std::map<std::int64_t, Tensor> outputs;
  LayerLearner learner([&](Blueprint& b) { return std::make_unique<Harness>(b, c, outputs); },
                       c.formula, std::move(backend),
                       {.batch_size = kSamples, .label_smoothing = 0.1}, 1);
  const auto ids = [](std::int64_t positions, std::int64_t limit) {
    return at::arange(kSamples * positions).mul(31).remainder(limit).view({kSamples, positions});
  };
  const Batch batch{ids(c.positions, kIds), ids(c.output_positions, c.classes)};
  const Score score = learner.Differentiate(batch);

  std::vector<Tensor> parts;
  parts.reserve(outputs.size());
  for (const auto& [first, part] : outputs) parts.push_back(part);
  std::map<std::string, Tensor> results = {{"output", at::cat(parts)}};
  results["loss"] = Empty({1}).fill_(score.MeanLoss());
  results["evaluation loss"] = Empty({1}).fill_(learner.Evaluate(batch, {}).MeanLoss());
  results["accuracy"] = Empty({1}).fill_(score.Accuracy());
  for (const WeightSpec& spec : learner.blueprint().weights())
    results[spec.name] = testing::GradientOf(learner, spec);
  return results;
}

void ExpectClose(const std::map<std::string, Tensor>& actual,
                 const std::map<std::string, Tensor>& expected, double tolerance) {
  for (const auto& [name, values] : actual) {
    const auto scale = expected.at(name).abs().max().item<double>();
    EXPECT_LE(values.sub(expected.at(name)).abs().max().item<double>(), tolerance * scale) << name;
  }
}

// The root mean square of the results' errors, each as a share of that result's norm.
double Distance(const std::map<std::string, Tensor>& actual,
                const std::map<std::string, Tensor>& expected) {
  double squares = 0;
  for (const auto& [name, values] : expected) {
    if (values.numel() == 1 || !values.any().item<bool>()) continue;
    squares += std::pow(actual.at(name).sub(values).norm().div(values.norm()).item<double>(), 2);
  }
  return std::sqrt(squares / static_cast<double>(expected.size()));
}

void ExpectCpuMatchesReference(const Case& c) {
  const auto reference = Results(c, testing::Reference());
  const auto rounded = Results(c, testing::Reference({.bf16 = true}));
  testing::ForEachInstructionSet([&] {
    ExpectClose(Results(c, testing::Cpu({.threads = 2})), reference, 2e-5);
    // Sums in another order tip a few roundings the other way. But a back end that rounded at other
    // places would be about as far from the reference as float32 is.
    const auto mixed = Results(c, testing::Cpu({.threads = 2, .bf16 = true}));
    EXPECT_LT(Distance(mixed, rounded), Distance(reference, rounded) / 4);
  });
}

template <typename ALayer, typename... Arguments>
auto Of(const Arguments&... arguments) {
  return [=](Blueprint& b) -> Layer { return ALayer(b, "layer", arguments...); };
}

// Its weights are drawn by their names, so other names would be another case.
auto MlpOf(std::int64_t width, std::int64_t hidden) {
  return Of<Mlp>(
      Mlp::Options{width, hidden, 0.2, 0.1, {}, Mlp::GatedWidth::kTwoThirds, {"0", "u", "1", "3"}});
}

TEST(Layers, Linear) {
  for (const auto& [inputs, outputs] :
       {std::pair{1, 1}, {21, 67}, {64, 128}, {401, 35}, {130, 1031}}) {
    ExpectCpuMatchesReference({.make_layer = Of<Linear>(inputs, outputs),
                               .positions = 13,
                               .width = inputs,
                               .output_width = outputs});
  }
}

TEST(Layers, LinearOnSeveralBandsOfRows) {
  for (const auto& [inputs, outputs] : {std::pair{1, 1}, {21, 97}, {771, 49}, {448, 251}}) {
    ExpectCpuMatchesReference({.make_layer = Of<Linear>(inputs, outputs),
                               .positions = 259,
                               .width = inputs,
                               .output_width = outputs});
  }
}

TEST(Layers, LayerNorm) {
  for (const int width : {5, 32, 75})
    ExpectCpuMatchesReference({.make_layer = Of<LayerNorm>(width), .width = width});
}

TEST(Layers, RmsNorm) {
  for (const int width : {5, 32, 75})
    ExpectCpuMatchesReference({.make_layer = Of<RmsNorm>(width), .width = width});
}

// Each norm meets another mix of adding and transposing, and the sums' gradients join the norms'.
template <typename Norm>
Layer ResidualStream(Blueprint& b, std::int64_t positions, std::int64_t width) {
  const LinearInit no_bias{.has_bias = false};  // LayerNorm would cancel it, leaving only noise
  return
      [norm = Norm(b, "norm", width), across = Linear(b, "across", positions, positions, no_bias),
       along = Linear(b, "along", width, width)](const Pass& pass, const Tensor& input) {
        Residual x(pass, input);
        for (const bool transposed : {true, true, false, false, true}) {
          x += transposed ? across(pass, x.NormedAndTransposed(norm)).mT()
                          : along(pass, x.Normed(norm));
        }
        return x.Normed(norm);
      };
}

TEST(Layers, NormsOfAResidualStream) {
  for (const auto& [positions, width] : {std::pair{1, 5}, {19, 35}, {32, 48}}) {
    for (const auto make : {ResidualStream<LayerNorm>, ResidualStream<RmsNorm>}) {
      ExpectCpuMatchesReference(
          {[=](Blueprint& b) { return make(b, positions, width); }, positions, width});
    }
  }
}

TEST(Layers, AttentionWithRotaryPositions) {
  for (const auto& [positions, head_size] : {std::pair{1, 2}, {19, 14}, {65, 32}, {53, 70}}) {
    const Attention::Options options{3 * head_size,        3,     true, 0.25, "in",
                                     {Init::Normal(0.15)}, "out", {},   {},   {100}};
    ExpectCpuMatchesReference({Of<Attention>(options), positions, options.width});
  }
}

TEST(Layers, AttentionWithQkNorm) {
  for (const auto& [positions, head_size] : {std::pair{19, 14}, {65, 32}, {53, 70}}) {
    for (const double rotary_base : {0, 100}) {
      const Attention::Options options{3 * head_size,        3,     true, 0.25, "in",
                                       {Init::Normal(0.15)}, "out", {},   {},   {rotary_base},
                                       /*qk_norm=*/true};
      ExpectCpuMatchesReference({Of<Attention>(options), positions, options.width});
    }
  }
}

TEST(Layers, MlpWithGatesAndReductions) {
  for (const char* expression :
       {"z * sigmoid(k * z) * u", "u + 0 * k", "k * z * rsqrt(mean(z^2) + 0.1) * u",
        "mean(z * k) + amax(u) + sum(k) / 99", "softmax(k * z) * u - mean(z * mean(u))"}) {
    for (const std::uint16_t scope : {UELU_SCOPE_MODEL, UELU_SCOPE_CHANNEL}) {
      for (const std::int64_t hidden : {45, 192, 1700}) {
        SCOPED_TRACE(absl::StrCat(expression, ", scope ", scope, ", width ", hidden));
        const Parameter k{.name = "k",
                          .kind = UELU_PARAMETER_TRAINABLE,
                          .value = 0.75,
                          .scope = scope,
                          .spread = 0.25};
        ExpectCpuMatchesReference({.make_layer = MlpOf(21, hidden),
                                   .formula = OrThrow(formula::Parse({expression, {k}}))});
      }
    }
  }
}

TEST(Layers, Dropout) {
  ExpectCpuMatchesReference({[](Blueprint&) { return Dropout("layer", 0.3); }});
}

TEST(Layers, Transposed) {
  ExpectCpuMatchesReference(
      {[](Blueprint&) { return [](const Pass&, const Tensor& x) { return x.mT(); }; }, 37, 50, 50,
       37});
}

TEST(Layers, HeadInSeveralTiles) {
  ExpectCpuMatchesReference({.make_layer = Of<LayerNorm>(21), .positions = 431, .classes = 531});
}

TEST(Layers, Attention) {
  for (const bool causal : {false, true}) {
    for (const double dropout : {0.0, 0.25}) {
      for (const auto& [positions, head_size] : {std::pair{1, 4}, {19, 7}, {65, 32}, {131, 67}}) {
        const Attention::Options options{3 * head_size,        3,     causal, dropout, "in",
                                         {Init::Normal(0.15)}, "out", {}};
        ExpectCpuMatchesReference({Of<Attention>(options), positions, options.width});
      }
    }
  }
}

TEST(Layers, AttentionForTheFirstPositionsAlone) {
  for (const bool causal : {false, true}) {
    for (const std::int64_t queries : {1, 101}) {
      const auto make = [=](Blueprint& b) {
        return [attention = Attention(b, "layer", {21, 3, causal, 0.25, "in", {}, "out", {}}),
                queries](const Pass& pass, const Tensor& x) { return attention(pass, x, queries); };
      };
      ExpectCpuMatchesReference(
          {.make_layer = make, .positions = 119, .output_positions = queries});
    }
  }
}

TEST(Layers, MlpWithEachScopeOfParameter) {
  for (const char* name : {"tuelu", "aqulu", "prelu"}) {
    for (const std::uint16_t scope : {UELU_SCOPE_MODEL, UELU_SCOPE_LAYER, UELU_SCOPE_CHANNEL}) {
      Case c{.make_layer = MlpOf(21, 45), .formula = testing::ShippedFormula(name)};
      c.formula.parameters[0].scope = scope;
      // Many bf16 inputs would lie exactly on AQuLU's kinks at ±1.25, where either slope is right.
      c.formula.parameters[0].value *= 1.01;
      ExpectCpuMatchesReference(c);
    }
  }
}

TEST(Layers, EveryOperationOfAFormula) {
  for (const char* expression :
       {"z", "k", "where(z < k, -z, z / k) + (z <= 0) + (z == k) + (z != k)",
        "min(z, k) - max(z, -k) + clamp(z, -k, k)", "pow(abs(z) + 1, k) + sqrt(z * z + k)",
        "exp(z / 4) + expm1(k * z / 4) + log(z * z + k) + log1p(z * z)",
        "erf(z) + normal_cdf(k * z) + tanh(z) + sigmoid(z) + softplus(z)",
        "sin(z) + cos(k * z) + atan(z) * stop_gradient(z)", "where(z > 0.5, log(z), k * z)"}) {
    SCOPED_TRACE(expression);
    const Parameter k{.name = "k", .kind = UELU_PARAMETER_TRAINABLE, .value = 0.75};
    formula::Source source{expression};
    if (source.expression != "z") source.parameters = {k};
    ExpectCpuMatchesReference(
        {.make_layer = Of<ActivationLayer>(21), .formula = OrThrow(formula::Parse(source))});
  }
}

TEST(Layers, Bf16IsNearFloat32AndNotTheSame) {
  const Case c{.make_layer = MlpOf(67, 131),
               .positions = 37,
               .width = 67,
               .formula = testing::ShippedFormula("gelu")};
  const auto exact = Results(c, testing::Reference());
  for (const auto make : {testing::Reference, testing::Cpu}) {
    auto rounded = Results(c, make({.threads = 2, .bf16 = true}));
    rounded.erase("accuracy");
    ExpectClose(rounded, exact, 0x1p-6);  // bf16 has eight bits.
    EXPECT_GT(rounded.at("output").sub(exact.at("output")).abs().max().item<double>(), 1e-4);
  }
}

TEST(Layers, ANanReachesTheLoss) {
  const auto make = [](Blueprint& b) {
    return [attention = Attention(b, "layer", {21, 3, true, 0.1, "in", {}, "out", {}})](
               const Pass& pass, const Tensor& x) { return attention(pass, x.log()); };
  };
  testing::ForEachInstructionSet(
      [&] { EXPECT_TRUE(Results({make}, testing::Cpu()).at("loss").isnan().item<bool>()); });
}

TEST(Blueprint, RefusesTwoWeightsOfOneName) {
  Formula formula = testing::ShippedFormula("tuelu");
  formula.parameters.at(0).weight_name = "head.bias";
  Blueprint blueprint(formula);
  const Linear head(blueprint, "head", 4, 1);
  EXPECT_THROW(ActivationLayer(blueprint, "act", 4), BadInput);
}

}  // namespace
}  // namespace uelu::train
