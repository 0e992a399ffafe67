// Single layers on the CUDA back end in both precisions, at widths that take each kernel's every
// path.
#include <ATen/ops/arange.h>
#include <ATen/ops/full.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/tensor.h>
#include <absl/strings/str_cat.h>
#include <gmock/gmock.h>

#include "sdk/train/layers/attention.hpp"
#include "sdk/train/layers/layer_norm.hpp"
#include "sdk/train/layers/mlp.hpp"
#include "tests/sdk/formula/formulas.hpp"
#include "tests/sdk/train/backends/cuda/gpus.hpp"
#include "tests/sdk/train/learners.hpp"

namespace uelu::train {
namespace {

using LayerCall = std::function<Tensor(const Pass&, const Tensor&)>;

struct LayerCase {
  std::vector<std::int64_t> shape;  // of its input and output: samples, positions and width
  std::function<LayerCall(Blueprint&)> make;
  const char* formula = "k * z * sigmoid(c * z)";
  std::int64_t classes = 8;
};

// The layer's input is a weight, so that its gradient shows.
struct LayerAlone final : Model {
  LayerAlone(Blueprint& b, const LayerCase& layer)
      : x(b.Declare({"x", layer.shape, Init::Normal(1)})),
        call(layer.make(b)),
        output(b, "head", layer.shape.back(), layer.classes) {}
  Tensor Features(const Pass& pass, const Tensor& /*inputs*/) const override {
    return call(pass, pass[x]);
  }
  const Linear& head() const override { return output; }
  std::int64_t positions() const override { return 1; }

  Weight x;
  LayerCall call;
  Linear output;
};

// The loss and each weight's gradient. Some targets are negative, and so do not count.
std::map<std::string, Tensor> ResultsOf(const LayerCase& layer, std::unique_ptr<Backend> backend) {
  const Formula formula = formula::Parsed(
      layer.formula, {formula::Trainable("k", 0.75),
                      {"c", UELU_PARAMETER_TRAINABLE, 2, 0, 1.0, 0, UELU_SCOPE_CHANNEL}});
  LayerLearner learner([&](Blueprint& b) { return std::make_unique<LayerAlone>(b, layer); },
                       formula, std::move(backend), {.label_smoothing = 0.1}, 1);
  const Tensor targets = at::arange(layer.shape[0] * layer.shape[1])
                             .mul(7919)
                             .remainder(layer.classes + 1)
                             .sub(1)
                             .view({layer.shape[0], -1});
  std::map<std::string, Tensor> results = {
      {"the loss", at::scalar_tensor(learner.Differentiate({targets, targets}).loss)}};
  for (const WeightSpec& spec : learner.blueprint().weights()) {
    const Tensor gradient = testing::GradientOf(learner, spec);
    if (gradient.any().item<bool>() || spec.name == "x") results[spec.name] = gradient;
  }
  return results;
}

// In bf16, the error may be only a share of float32's distance from the reference in bf16. A value
// that is rounded in one back end and not in the other gives about as much as that distance.
void ExpectTheReferencesResults(const LayerCase& layer, double share = 0.1) {
  SCOPED_TRACE(absl::StrCat(layer.shape[0], " by ", layer.shape[1], " by ", layer.shape[2]));
  const auto exact = ResultsOf(layer, testing::Reference());
  const auto rounded = ResultsOf(layer, testing::Reference({.bf16 = true}));
  const auto our_exact = ResultsOf(layer, testing::Cuda());
  const auto our_rounded = ResultsOf(layer, testing::Cuda({.bf16 = true}));
  const auto distance = [](const Tensor& a, const Tensor& b) { return a.dist(b).item<double>(); };
  for (const auto& [name, right] : exact) {
    const double float32_error = 1e-5 * right.norm().item<double>();
    EXPECT_LE(distance(our_exact.at(name), right), float32_error) << name;
    EXPECT_LE(distance(our_rounded.at(name), rounded.at(name)),
              share * distance(right, rounded.at(name)) + float32_error)
        << name;
  }
}

TEST(CudaLayers, AnMlpRoundsWhereTheReferenceDoes) {
  for (const auto& [formula, hidden] : {std::pair{"k * z * sigmoid(c * z)", 264},
                                        {"k * z * u * rsqrt(mean(c * u * u) + 1)", 96},
                                        {"k * tanh(z) * u + c", 37}}) {
    const Mlp::Options options{24, hidden, 0.25, 0.25, {}, Mlp::GatedWidth::kWhole};
    ExpectTheReferencesResults(
        {{3, 50, 24}, [&](Blueprint& b) { return Mlp(b, "mlp", options); }, formula});
  }
}

// As a norm's formula is, in either precision. This one's input also starts at an odd address.
TEST(CudaLayers, AnActivationOfFloat32StaysFloat32) {
  ExpectTheReferencesResults({{3, 5, 24}, [](Blueprint& b) {
                                const Weight flat = b.Declare({"flat", {1, 361}, Init::Normal(1)});
                                const ActivationLayer layer(b, "layer", 24);
                                return [=](const Pass& pass, const Tensor& x) {
                                  const Tensor z = pass[flat].narrow(1, 1, 360).view({3, 5, 24});
                                  return layer(pass, z).mul(x);
                                };
                              }});
}

// Two norms of sums, as in a Mixer's block. The first transposes its result, and the second its y.
template <typename Norm>
LayerCase TwoNorms(const std::vector<std::int64_t>& shape, bool transposes) {
  return {shape, [=](Blueprint& b) {
            const Norm first(b, "first", shape[2]), second(b, "second", shape[2]);
            const Weight scale = b.Declare({"scale", shape, Init::Normal(1)});
            const ActivationLayer between(b, "between", shape[transposes ? 1 : 2]);
            return [=](const Pass& pass, const Tensor& x) {
              const NormedSum one = first.OfSum(pass, x, {}, transposes);
              const Tensor y = between(pass, one.normed);
              const NormedSum two = second.OfSum(pass, one.sum, transposes ? y.mT() : y, false);
              return two.sum.mul(pass[scale]).add(two.normed);
            };
          }};
}

TEST(CudaLayers, ANormRoundsWhereTheReferenceDoes) {
  ExpectTheReferencesResults(TwoNorms<LayerNorm>({3, 15, 37}, false));
  // A whole block shares each row, and some blocks take a second one.
  ExpectTheReferencesResults(TwoNorms<RmsNorm>({1, cuda::kMostSummingBlocks + 3, 771}, false));
}

TEST(CudaLayers, ATransposedNormRoundsWhereTheReferenceDoes) {
  ExpectTheReferencesResults(TwoNorms<LayerNorm>({3, 12, 152}, true));
  ExpectTheReferencesResults(TwoNorms<LayerNorm>({3, 7, 36}, true));
  ExpectTheReferencesResults(TwoNorms<RmsNorm>({2, 4, 1540}, true));
}

LayerCase AttentionOf(std::int64_t positions, std::int64_t head_size, double dropout, bool modern) {
  const Attention::Options options{.width = 2 * head_size,
                                   .heads = 2,
                                   .causal = modern,
                                   .dropout = dropout,
                                   .input_name = "in",
                                   .input_init = {Init::Normal(0.3)},
                                   .output_name = "out",
                                   .output_init = {},
                                   .rotary = {modern ? 100.0 : 0},
                                   .qk_norm = modern};
  return {{3, positions, 2 * head_size},
          [=](Blueprint& b) { return Attention(b, "attention", options); }};
}

TEST(CudaLayers, AttentionWithDropoutRoundsWhereTheReferenceDoes) {
  ExpectTheReferencesResults(AttentionOf(36, 16, 0.25, /*modern=*/true));
  ExpectTheReferencesResults(AttentionOf(67, 9, 0.25, /*modern=*/false));
}

// The Flash kernel rounds the weights before it divides them by their sum, so it is only about as
// near as float32.
TEST(CudaLayers, FusedAttentionGivesTheReferencesResults) {
  ExpectTheReferencesResults(AttentionOf(36, 16, 0, /*modern=*/true), 1.5);
  ExpectTheReferencesResults(AttentionOf(9, 24, 0, /*modern=*/false), 1.5);
}

// The last two rows are too long to hold.
TEST(CudaLayers, TheLossRoundsWhereTheReferenceDoes) {
  for (const std::int64_t classes : {65, 2056, 32776, 32771}) {
    SCOPED_TRACE(classes);
    const auto nothing = [](Blueprint&) { return [](const Pass&, const Tensor& x) { return x; }; };
    ExpectTheReferencesResults({.shape = {3, 3, 8}, .make = nothing, .classes = classes});
  }
}

// The first of the largest logits is the prediction, whichever threads and pieces hold them.
TEST(CudaLayers, TheLossTakesTiesAndImpossibleClassesAsLibTorchDoes) {
  constexpr std::int64_t kClasses = 32776;
  const auto nothing = [](Blueprint&) { return [](const Pass&, const Tensor& x) { return x; }; };
  const LayerCase layer{{1, 1, 8}, nothing};
  std::unique_ptr<Backend> owned = testing::Cuda();
  Backend& backend = *owned;
  const LayerLearner started([&](Blueprint& b) { return std::make_unique<LayerAlone>(b, layer); },
                             testing::ShippedFormula("gelu"), std::move(owned), {}, 1);
  const Tensor logits = at::full({5, kClasses}, -std::numeric_limits<float>::infinity());
  const Tensor targets = at::tensor(std::vector<std::int64_t>{9, 9, 10, 20000, kClasses - 1});
  logits.index_fill_(1, targets, 80);
  const Score expected = testing::Reference()->ScoreLogits(logits, targets, 0, 0);
  const Score actual = backend.ForEachPart(1, [&](auto... /*whole_batch*/) {
    return backend.ScoreLogits(logits.to(backend.device()), targets.to(backend.device()), 0, 0);
  });
  EXPECT_NEAR(actual.loss, expected.loss, 1e-5);
  EXPECT_EQ(actual.correct, 2);
}

}  // namespace
}  // namespace uelu::train
