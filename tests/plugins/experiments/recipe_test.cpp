// The modern recipe in the shipped models: Muon, QK norm and the fan-in start.
#include <ATen/ops/arange.h>
#include <gmock/gmock.h>

#include <cmath>

#include "plugins/experiments/models/models.hpp"
#include "sdk/formula/text/json.hpp"
#include "sdk/train/learners/checkpoint.hpp"
#include "sdk/train/optim/muon.hpp"
#include "sdk/train/probes/diagnostics.hpp"
#include "tests/plugins/experiments/sizes.hpp"
#include "tests/sdk/train/backends/cuda/gpus.hpp"
#include "tests/sdk/train/learners.hpp"
#include "tests/support/instruction_sets.hpp"
#include "tests/support/oracle.hpp"

namespace uelu::experiments {
namespace {

using namespace train;

constexpr double kMuonRate = 0.02;

// With SwiGLU, two thirds of 100 is the hidden width of tests/oracle/muon.py.
ModelMaker ModernModel(const std::string& name) {
  const auto modern = [](const std::vector<Setting>& declared) {
    Settings settings = With(declared, {{"block_size", 19},
                                        {"n_embd", 42},
                                        {"n_layer", 2},
                                        {"n_head", 3},
                                        {"mlp_dim", 100},
                                        {"depth", 2},
                                        {"dim", 42},
                                        {"heads", 3},
                                        {"hidden_dim", 42},
                                        {"tokens_mlp_dim", 100},
                                        {"channels_mlp_dim", 100}});
    settings.Set(Value::Text("init", "fan_in"));
    settings.Set(Value::Bool("qk_norm", true));
    settings.Set(Value::Text("gated_width", "unaligned"));
    return settings;
  };
  if (name == "gpt") return GptOf(modern(GptSettings()), 53);
  if (name == "llama") return LlamaOf(modern(LlamaSettings()), 53);
  return name == "vit" ? VitOf(modern(VitSettings())) : MixerOf(modern(MixerSettings()));
}

LayerLearner WithMuon(const std::string& model, std::unique_ptr<Backend> backend) {
  return {
      ModernModel(model),
      testing::ShippedFormula("swiglu"),
      std::move(backend),
      {.batch_size = 5,
       .weight_decay = 0.1,
       .max_gradient_norm = 1,
       .make_optimisers = MuonWithAdamW(0.95, {.beta1 = 0.8, .beta2 = 0.95, .rate_factor = 0.25})},
      1};
}

Batch BatchFor(const std::string& model) {
  if (model == "mixer" || model == "vit")
    return {at::arange(5 * 3072).square().remainder(1009).sin().view({5, 3, 32, 32}),
            at::arange(5)};
  const Tensor ids = at::arange(5 * 20).square().remainder(101).remainder(53).view({5, 20});
  return {ids.narrow(1, 0, 19).contiguous(), ids.narrow(1, 1, 19).contiguous()};
}

std::vector<double> LossesOf(int steps, const Batch& batch, Learner& learner) {
  std::vector<double> losses;
  for (int step = 0; step < steps; ++step) {
    std::vector<StepResult> results = learner.Train(batch, kMuonRate);
    if (results.empty()) results = learner.Await();
    losses.push_back(results.at(0).score.MeanLoss());
  }
  return losses;
}

// Each weight's distance from the expected one, as a share of how far that has moved.
void ExpectSameMoves(const weights::File& start, const weights::File& actual,
                     const weights::File& expected, double tolerance) {
  for (const auto& [name, array] : expected.arrays) {
    const Tensor right = ToTensor(array);
    EXPECT_LE(ToTensor(actual.arrays.at(name)).sub(right).norm().item<double>(),
              tolerance * ToTensor(start.arrays.at(name)).sub(right).norm().item<double>())
        << name;
  }
}

TEST(Muon, TrainsALlamaWithQkNormAsPyTorchDoes) {
  UELU_SKIP_WITHOUT_PYTHON();
  const Batch batch = BatchFor("llama");
  weights::File start = WithMuon("llama", testing::Reference()).ExportModel();
  start.arrays.insert({{"input", ToArray(batch.inputs)}, {"target", ToArray(batch.targets)}});
  const testing::ScratchDir dir;
  OrThrow(weights::Write(dir / "start.safetensors", start));
  const Json oracle = Json::parse(testing::AskOracle("muon.py", {dir.path()}));

  const auto check = [&](std::unique_ptr<Backend> backend) {
    SCOPED_TRACE(backend->Describe());
    LayerLearner learner = WithMuon("llama", std::move(backend));
    const std::vector<double> losses = LossesOf(10, batch, learner);
    for (const auto& [form, of_losses, of_weights] :
         {std::tuple{std::string("exact"), 2e-5, 1e-3}, {"bf16", 0.02, 0.15}}) {
      SCOPED_TRACE(form);
      EXPECT_THAT(losses, ::testing::Pointwise(::testing::DoubleNear(of_losses),
                                               oracle.at(form).get<std::vector<double>>()));
      ExpectSameMoves(start, learner.ExportModel(),
                      OrThrow(weights::Read(dir / (form + ".safetensors"))), of_weights);
    }
  };
  check(testing::Reference());
  check(testing::Cuda());
  testing::ForEachInstructionSet([&] { check(testing::Cpu({.threads = 2})); });
}

using ModernRecipe = ::testing::TestWithParam<std::string>;
INSTANTIATE_TEST_SUITE_P(, ModernRecipe, ::testing::Values("gpt", "llama", "mixer", "vit"),
                         [](const auto& test) { return test.param; });

TEST_P(ModernRecipe, TrainsAlikeOnEveryBackEndAndResumesToTheBit) {
  const Batch batch = BatchFor(GetParam());
  LayerLearner reference = WithMuon(GetParam(), testing::Reference());
  const std::vector<double> expected = LossesOf(5, batch, reference);
  EXPECT_LT(expected.back(), expected.front() - 0.1);
  for (const auto make_backend : {testing::Reference, testing::Cpu, testing::Cuda}) {
    LayerLearner whole = WithMuon(GetParam(), make_backend({.threads = 2}));
    LossesOf(3, batch, whole);
    LayerLearner resumed = WithMuon(GetParam(), make_backend({.threads = 2}));
    OrThrow(resumed.ImportTraining(whole.ExportTraining()));
    EXPECT_NEAR(LossesOf(2, batch, whole).back(), expected.back(), 1e-3)
        << whole.backend().Describe();
    LossesOf(2, batch, resumed);
    EXPECT_TRUE(resumed.state().weights.cpu().equal(whole.state().weights.cpu()));
  }
}

TEST_P(ModernRecipe, GivesMuonTheMatricesOfTheBranchesAndStartsThemByFanIn) {
  const LayerLearner learner = WithMuon(GetParam(), testing::Cpu());
  const auto& muon = dynamic_cast<const Muon&>(*learner.state().optimisers.front());
  int zeros = 0;
  for (const Muon::Matrix& matrix : muon.matrices) {
    const Tensor values =
        learner.state().weights.narrow(0, matrix.offset, matrix.rows * matrix.columns);
    const auto variance = values.square().mean().item<double>();
    if (variance == 0) {
      ++zeros;
    } else {
      EXPECT_NEAR(variance * static_cast<double>(matrix.columns), 1.0 / 3, 0.05);
    }
  }
  // Each of two blocks has two branches. A gated MLP has three matrices, and attention four.
  EXPECT_EQ(zeros, 4);
  EXPECT_EQ(muon.matrices.size(), GetParam() == "mixer" ? 12 : 14);
}

TEST_P(ModernRecipe, HasFiniteDiagnosticsBehindItsZeroProjections) {
  LayerLearner learner = WithMuon(GetParam(), testing::Cpu());
  const Diagnostics diagnostics = Diagnose(learner, BatchFor(GetParam()));
  EXPECT_GT(diagnostics.gradient_norm, 0);
  for (const auto& [table, site] : diagnostics.sites) {
    for (const auto& [name, value] : site) {
      EXPECT_TRUE(std::isfinite(value)) << name;
      EXPECT_TRUE(value == 0 || (name != "dead_fraction" && name != "gradient_rms")) << name;
      EXPECT_TRUE(value > 0 || name != "output_rms");
    }
  }
}

}  // namespace
}  // namespace uelu::experiments
