// The CUDA back end's layers and steps, against the reference back end's.
#include <ATen/ops/arange.h>
#include <ATen/ops/ones.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <gmock/gmock.h>

#include "plugins/experiments/models/models.hpp"
#include "sdk/train/layers/mlp.hpp"
#include "sdk/train/loop/self_check.hpp"
#include "tests/plugins/experiments/sizes.hpp"
#include "tests/sdk/formula/formulas.hpp"
#include "tests/sdk/train/backends/cuda/gpus.hpp"
#include "tests/sdk/train/backends/cuda/mock_device.hpp"
#include "tests/sdk/train/learners.hpp"

namespace uelu::train {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

TEST(MockDevice, RefusesWhatAGpuWould) {
  UELU_SKIP_ON_A_REAL_GPU();
  const Tensor there = at::ones({3}).to(testing::mock::Device());
  EXPECT_THAT([&] { there.dot(at::ones({3})); },
              ThrowsMessage<c10::Error>(HasSubstr("mixes the device")));
  EXPECT_THAT([&] { testing::mock::Capture([&] { there.sum().item(); }); },
              ThrowsMessage<c10::Error>(HasSubstr("cannot wait")));
  const std::function<void()> replay = testing::mock::Capture([&] { there.add_(there.mul(2)); });
  EXPECT_EQ(there.sum().item<float>(), 3);
  replay();
  replay();
  EXPECT_EQ(there.sum().item<float>(), 27);
}

// The activation's inputs are weights, so that their gradients show. They start at every kink.
struct ActivationAlone final : Model {
  explicit ActivationAlone(Blueprint& b)
      : z(b.Declare({"z", {5, 37}, Init::Constant(0)})),
        u(b.Declare({"u", {5, 37}, Init::Normal(1)})),
        layer(b, "layer", 37),
        output(b, "head", 37, 3),
        gated(b.IsGated(UELU_ROLE_MLP)) {}
  Tensor Features(const Pass& pass, const Tensor& inputs) const override {
    return layer(pass, pass[z].add(inputs), gated ? pass[u] : Tensor());
  }
  const Linear& head() const override { return output; }
  std::int64_t positions() const override { return 1; }

  Weight z, u;
  ActivationLayer layer;
  Linear output;
  bool gated;
};

Batch BatchOf(std::int64_t rows, std::int64_t columns) {
  return {at::arange(rows * columns).remainder(53).sub(26).div(4).view({rows, columns}),
          at::arange(rows).remainder(3)};
}

void ExpectTheReferencesGradients(const Formula& formula, const ModelMaker& make,
                                  const Batch& batch, const testing::GpuFaults& faults = {}) {
  LayerLearner ours(make, formula, testing::FaultyCuda({}, faults), {}, 1);
  LayerLearner theirs(make, formula, testing::Reference(), {}, 1);
  const double loss = theirs.Differentiate(batch).loss;
  EXPECT_NEAR(ours.Differentiate(batch).loss, loss, 1e-5 * loss);
  for (const WeightSpec& spec : ours.blueprint().weights())
    EXPECT_TRUE(
        testing::GradientOf(ours, spec).allclose(testing::GradientOf(theirs, spec), 1e-4, 1e-5))
        << spec.name;
}

Formula WithParameters(const char* text) {
  return formula::Parsed(text, {formula::Trainable("k", 0.75),
                                {"c", UELU_PARAMETER_TRAINABLE, 2, 0, 1.0, 0, UELU_SCOPE_CHANNEL}});
}

constexpr const char* kGatedAndReducing = "amax(z * c) + sum(k) / 37 - u * mean(z * mean(u))";

TEST(CudaBackend, EveryActivationsKernelsGiveTheReferencesGradients) {
  const auto make = [](Blueprint& b) { return std::make_unique<ActivationAlone>(b); };
  for (const auto& [name, activation] : testing::ShippedActivations()) {
    SCOPED_TRACE(name);
    ExpectTheReferencesGradients(activation.formula, make, BatchOf(5, 37));
  }
  for (const char* text :
       {"where(z > 0, log(z), k * z) + sqrt(max(z, 0)) * c",
        "atan(z) * cos(k * u) + log1p(abs(z))^c + (z != 1)", kGatedAndReducing}) {
    SCOPED_TRACE(text);
    ExpectTheReferencesGradients(WithParameters(text), make, BatchOf(5, 37));
  }
}

// Its weights are drawn by their names, so other names would be another case.
Mlp::Options Numbered(Mlp::Options options) {
  options.names = {"0", "u", "1", "2"};
  return options;
}

// The layer before it shows the gradient by its input.
struct MlpAlone final : Model {
  MlpAlone(Blueprint& b, const Mlp::Options& options)
      : stem(b, "stem", 5, options.width),
        mlp(b, "mlp", Numbered(options)),
        output(b, "head", options.width, 3) {}
  Tensor Features(const Pass& pass, const Tensor& inputs) const override {
    return mlp(pass, stem(pass, inputs));
  }
  const Linear& head() const override { return output; }
  std::int64_t positions() const override { return 1; }

  Linear stem;
  Mlp mlp;
  Linear output;
};

testing::GpuFaults KeptIn(std::string& sources) {
  return {[&sources](const std::string& source) {
    sources += source;
    return source;
  }};
}

TEST(CudaBackend, ANarrowMlpIsOneKernelWithTheReferencesGradients) {
  struct Case {
    Formula formula;
    Mlp::Options options;
    std::int64_t rows;
    bool narrow = true;
  };
  constexpr std::int64_t kTwoTurnsOrThree = 2 * cuda::kMostMlpBlocks * cuda::kMlpRows + 9;
  const std::vector<Case> cases = {
      {testing::ShippedFormula("tuelu"), {64, 96, {}, 0}, 70},
      {testing::ShippedFormula("solu"), {32, 44, {}, 0}, 1},
      {testing::ShippedFormula("swiglu"),
       {64, 96, {}, 0, {.has_bias = false}, Mlp::GatedWidth::kWhole},
       32},
      {WithParameters(kGatedAndReducing), {96, 54, {}, 0}, 45},
      {WithParameters("k * z * u + c * mean(z)"), {32, 54, {}, 0}, kTwoTurnsOrThree},
      {WithParameters(kGatedAndReducing), {64, 55, {}, 0}, 45, false},
      {testing::ShippedFormula("swiglu"), {64, 100, {}, 0, {}, Mlp::GatedWidth::kWhole}, 1, false}};
  for (const auto& [formula, options, rows, narrow] : cases) {
    SCOPED_TRACE(absl::StrCat(options.width, " to ", options.hidden));
    std::string sources;
    ExpectTheReferencesGradients(
        formula, [&options](Blueprint& b) { return std::make_unique<MlpAlone>(b, options); },
        BatchOf(rows, 5), KeptIn(sources));
    EXPECT_EQ(absl::StrContains(sources, "KERNEL mlp_backward"), narrow);
  }
}

TEST(CudaBackend, BelowFloat32OrOnRequestANarrowMlpsProductsAreLibTorchs) {
  const auto make = [](Blueprint& b) {
    return std::make_unique<MlpAlone>(b, Mlp::Options{64, 96, {}, 0});
  };
  for (const BackendOptions& options :
       {BackendOptions{}, {.bf16 = true}, {.tf32 = true}, {.own_products = false}}) {
    std::string sources;
    LayerLearner(make, testing::ShippedFormula("tuelu"),
                 testing::FaultyCuda(options, KeptIn(sources)), {}, 1)
        .Differentiate(BatchOf(1, 5));
    EXPECT_EQ(absl::StrContains(sources, "KERNEL mlp_backward"),
              !options.bf16 && !options.tf32 && options.own_products);
  }
}

// Enough rows for several blocks, and widths that are no multiple of a warp.
SelfCheck CheckOf(const std::string& name, double dropout, const testing::GpuFaults& faults = {},
                  bool bf16 = false) {
  using namespace experiments;
  const Sizes sizes = {
      {"block_size", 35}, {"n_embd", 36},     {"n_head", 2},          {"n_layer", 1},
      {"depth", 2},       {"hidden_dim", 36}, {"tokens_mlp_dim", 12}, {"channels_mlp_dim", 40},
      {"dim", 36},        {"heads", 2},       {"mlp_dim", 40}};
  const bool text = name == "gpt" || name == "llama";
  const ModelMaker model = name == "gpt"     ? GptOf(With(GptSettings(), sizes, dropout), 11)
                           : name == "llama" ? LlamaOf(With(LlamaSettings(), sizes, dropout), 11)
                           : name == "vit"   ? VitOf(With(VitSettings(), sizes, dropout))
                                             : MixerOf(With(MixerSettings(), sizes, dropout));
  const Formula formula = testing::ShippedFormula(name == "llama" ? "swiglu"
                                                  : name == "gpt" ? "xielu"
                                                                  : "dgelu");
  const auto make = [=](const std::string& kernels) {
    const BackendOptions options{.bf16 = bf16};
    return std::make_unique<LayerLearner>(
        model, formula,
        kernels == "plain"
            ? testing::Reference(options)
            : std::make_unique<CudaBackend>(options, testing::TestGpu(faults), kernels == "tuned"),
        Recipe{.weight_decay = 0.1, .max_gradient_norm = 0.1, .label_smoothing = 0.1}, 1);
  };
  const Tensor ids = at::arange(3 * 35).remainder(11).view({3, 35});
  const Batch images{at::arange(3 * 3072).sin().view({3, 3, 32, 32}), at::arange(3)};
  return {make, text ? Batch{ids, ids.flip(1)} : images, 2, bf16 ? 0.1 : 1e-3};
}

TEST(CudaBackend, TakesTheReferencesStepsInEveryModel) {
  for (const char* model : {"gpt", "llama", "mixer", "vit"}) {
    for (const double dropout : {0.0, 0.25})
      EXPECT_EQ(CheckOf(model, dropout).FaultOf("tuned"), "") << model << dropout;
    EXPECT_EQ(CheckOf(model, 0.25, {}, /*bf16=*/true).FaultOf("tuned"), "") << model;
  }
}

TEST(CudaBackend, TakesThemWithoutAGraph) {
  for (const char* model : {"gpt", "llama", "mixer"})
    EXPECT_EQ(CheckOf(model, 0.25).FaultOf("eager"), "") << model;
  EXPECT_EQ(CheckOf("mixer", 0).FaultOf("eager"), "");
}

testing::GpuFaults Spoilt(const char* right, const char* wrong) {
  return {[=](const std::string& source) { return absl::StrReplaceAll(source, {{right, wrong}}); }};
}

TEST(SelfCheck, FindsAWrongKernel) {
  EXPECT_THAT(CheckOf("gpt", 0.25, Spoilt("hash >> 15", "hash >> 14")).FaultOf("tuned"),
              HasSubstr("is off by"));
  EXPECT_THAT(CheckOf("gpt", 0, Spoilt("- step_size", "+ step_size")).FaultOf("tuned"),
              HasSubstr("is off by"));
  EXPECT_THAT(CheckOf("vit", 0, Spoilt("by_bias[i] +=", "by_bias[i] -=")).FaultOf("tuned"),
              HasSubstr("the gradient of"));
  EXPECT_THAT(CheckOf("mixer", 0, Spoilt("factors.at[j]", "factors.at[k]")).FaultOf("tuned"),
              HasSubstr("is off by"));
}

TEST(SelfCheck, FindsAWrongKernelBehindAProjectionOfZeros) {
  EXPECT_THAT(CheckOf("llama", 0, Spoilt("given - along_x", "given + along_x")).FaultOf("tuned"),
              HasSubstr("the gradient of"));
}

TEST(SelfCheck, FallsBackOneStepAtATimeAndSaysWhy) {
  testing::RecordingHost recording;
  EXPECT_EQ(CheckOf("llama", 0).ChooseKernels("tuned", recording.host()), "tuned");
  EXPECT_EQ(recording.facts["self_check"], "passed");
  EXPECT_EQ(CheckOf("llama", 0, {.cannot_capture = true}).ChooseKernels("tuned", recording.host()),
            "eager");
  EXPECT_THAT(recording.notices, ::testing::ElementsAre(HasSubstr("cannot be captured")));
  EXPECT_EQ(CheckOf("llama", 0, Spoilt("KERNEL split_heads", "oops"))
                .ChooseKernels("tuned", recording.host()),
            "plain");
  EXPECT_THAT(recording.facts["self_check"], HasSubstr("\"eager\" failed its check"));
}

TEST(SelfCheck, NamesTheFaultThatLeftTheGpuUnusable) {
  SelfCheck check = CheckOf("llama", 0);
  bool broken = false;
  check.make_learner = [&broken, make = check.make_learner](const std::string& kernels) {
    TORCH_CHECK(!broken, "an earlier error");
    broken = kernels != "plain";
    TORCH_CHECK(!broken, "an illegal address");
    return make(kernels);
  };
  testing::RecordingHost recording;
  EXPECT_THAT([&] { check.ChooseKernels("tuned", recording.host()); },
              ::testing::ThrowsMessage<std::runtime_error>(
                  ::testing::ContainsRegex("an illegal address.*kernels=plain")));
}

}  // namespace
}  // namespace uelu::train
