#include "plugins/experiments/resnet/resnet.hpp"

#include <gmock/gmock.h>
#include <torch/nn/modules/activation.h>
#include <torch/nn/modules/dropout.h>
#include <torch/nn/modules/embedding.h>

#include "plugins/experiments/toolkit/module_learner.hpp"
#include "sdk/formula/text/json.hpp"
#include "sdk/train/backends/fused.hpp"
#include "sdk/train/learners/checkpoint.hpp"
#include "sdk/train/optim/muon.hpp"
#include "tests/sdk/train/learners.hpp"
#include "tests/support/oracle.hpp"

namespace uelu::train {
namespace {

TEST(ResNet, TrainsAsInPyTorch) {
  UELU_SKIP_WITHOUT_PYTHON();
  const Request request{.settings = Settings::Defaults(resnet::ResNetSettings()),
                        .formula = testing::ShippedFormula("silu"),
                        .seed = 1};
  ModuleLearner learner(toolkit::MakeNetwork<resnet::ResNet>, request, 100,
                        std::make_unique<FusedBackend>(BackendOptions{.threads = 2}),
                        {.batch_size = 6, .weight_decay = 0.05, .label_smoothing = 0.1});
  EXPECT_EQ(learner.blueprint().CountValues(), 275'572);
  EXPECT_EQ(learner.Sites().size(), 19);
  const Batch batch{at::randn({6, 3, 32, 32}), at::arange(6) * 7};
  weights::File file = learner.ExportModel();
  file.arrays.insert({{"input", ToArray(batch.inputs)}, {"target", ToArray(batch.targets)}});
  const testing::ScratchDir dir;
  OrThrow(weights::Write(dir / "start.safetensors", file));

  const std::vector<double> losses =
      Json::parse(testing::AskOracle("resnet.py", {dir / "start.safetensors"}));
  ASSERT_EQ(losses.size(), 11);
  for (int step = 0; step < 10; ++step) {
    EXPECT_NEAR(learner.Differentiate(batch).MeanLoss(), losses[step], 1e-5 * losses[step]) << step;
    learner.Step(1e-4);
  }
  EXPECT_NEAR(learner.Evaluate(batch, {}).MeanLoss(), losses[10], 1e-5 * losses[10]);
}

struct Bigram : torch::nn::Module {
  explicit Bigram(toolkit::Context& context)
      : layers(register_module(
            "layers", torch::nn::Sequential(torch::nn::Embedding(9, context.gated() ? 14 : 7),
                                            context.MakeActivation(7, -1),
                                            torch::nn::BatchNorm1d(4), torch::nn::Dropout(0.5),
                                            torch::nn::Linear(7, context.outputs())))) {}
  Tensor forward(const Tensor& ids) { return layers->forward(ids); }
  torch::nn::Sequential layers;
};

TEST(ModuleLearner, ResumesToTheBitWithDropoutAndBuffersOnEitherBackEnd) {
  const Batch batch{at::arange(12).remainder(9).view({3, 4}),
                    at::arange(12).remainder(5).view({3, 4})};
  for (const char* activation : {"acon_c", "swiglu"}) {
    const Request request{.formula = testing::ShippedFormula(activation), .seed = 1};
    const auto train = [&](std::unique_ptr<Backend> backend, const weights::File* from, int steps) {
      ModuleLearner learner(toolkit::MakeNetwork<Bigram>, request, 9, std::move(backend),
                            {.batch_size = 3});
      if (from != nullptr) OrThrow(learner.ImportTraining(*from));
      for (int i = 0; i < steps; ++i) {
        learner.Differentiate(batch);
        learner.Step(0.01);
      }
      return learner.ExportTraining();
    };
    const weights::File half = train(std::make_unique<FusedBackend>(), nullptr, 2);
    const weights::File whole = train(std::make_unique<FusedBackend>(), nullptr, 4);
    const weights::File resumed = train(std::make_unique<FusedBackend>(), &half, 2);
    const weights::File plain = train(testing::Reference(), &half, 2);
    EXPECT_TRUE(whole.arrays.contains("layers.2.running_mean"));
    for (const auto& [name, array] : whole.arrays) {
      EXPECT_EQ(resumed.arrays.at(name).bytes, array.bytes) << name;
      EXPECT_TRUE(ToTensor(plain.arrays.at(name)).allclose(ToTensor(array), 1e-4, 1e-6)) << name;
    }
  }
}

// The hidden layer happens to have as many outputs as the head.
struct EveryKindOfLayer : torch::nn::Module {
  explicit EveryKindOfLayer(toolkit::Context& context) {
    namespace nn = torch::nn;
    register_parameter("positions", at::zeros({4, 8}));
    register_module("tokens", nn::Embedding(9, 8));
    register_module("convolution", nn::Conv2d(3, 8, 3));
    register_module("attention", nn::MultiheadAttention(8, 2));
    context.SetHiddenMatrices(register_module("gate", nn::Linear(8, 14))->weight, 2);
    context.SetHiddenMatrices(register_module("exempt", nn::Linear(8, 8))->weight, 0);
    context.MakeActivation(7);
    register_module("hidden", nn::Linear(7, context.outputs()));
    register_module("head", nn::Linear(context.outputs(), context.outputs()));
  }
  Tensor forward(const Tensor& x) { return x; }
};

TEST(ModuleLearner, GivesMuonTheHiddenMatricesOrSaysThatThereAreNone) {
  const Request request{.formula = testing::ShippedFormula("gelu"), .seed = 1};
  const Recipe recipe{.make_optimisers = MuonWithAdamW(0.95, {})};
  const ModuleLearner learner(toolkit::MakeNetwork<EveryKindOfLayer>, request, 9,
                              testing::Reference(), recipe);
  std::vector<std::pair<int, int>> shapes;
  for (const auto& matrix : dynamic_cast<const Muon&>(*learner.state().optimisers[0]).matrices)
    shapes.emplace_back(matrix.rows, matrix.columns);
  EXPECT_EQ(shapes,
            (decltype(shapes){{8, 27}, {8, 8}, {8, 8}, {8, 8}, {8, 8}, {7, 8}, {7, 8}, {9, 7}}));
  EXPECT_THAT(
      [&] {
        ModuleLearner(toolkit::MakeNetwork<Bigram>, request, 9, testing::Reference(), recipe);
      },
      ::testing::ThrowsMessage<BadInput>(::testing::HasSubstr("no hidden matrix")));
}

}  // namespace
}  // namespace uelu::train
