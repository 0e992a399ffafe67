#include "sdk/train/swap/swap.hpp"

#include <ATen/ops/arange.h>
#include <gmock/gmock.h>

#include "plugins/experiments/models/models.hpp"
#include "sdk/base/status.hpp"
#include "tests/plugins/experiments/sizes.hpp"
#include "tests/sdk/train/backends/cuda/gpus.hpp"
#include "tests/sdk/train/learners.hpp"

namespace uelu::train {
namespace {

// A small GPT, whose formula's weights are moved off their first values as training would.
struct SwapTest : ::testing::Test {
  std::unique_ptr<Learner> Make(const std::vector<RoleFormula>& formulas,
                                std::unique_ptr<Backend> backend = testing::Reference(),
                                const Recipe& recipe = {}) const {
    return std::make_unique<LayerLearner>(model, Blueprint(formulas.front().formula),
                                          std::move(backend), recipe, 1);
  }

  static Formula WithScope(const char* name, std::uint16_t scope) {
    Formula formula = testing::ShippedFormula(name);
    for (Parameter& parameter : formula.parameters) parameter.scope = scope;
    return formula;
  }

  void Plant(const Formula& formula) {
    trained.formulas = {{UELU_ROLE_MLP, formula}};
    original = Make(trained.formulas);
    for (const WeightSpec& spec : original->blueprint().weights()) {
      const Tensor values = View(original->state().weights, spec);
      if (spec.name.ends_with("net.0.weight")) values.mul_(20);  // for inputs of a usual size
      for (std::int64_t i = 0; spec.name.find("net.1.") != std::string::npos && i < spec.count; ++i)
        values.data_ptr<float>()[i] += static_cast<float>(Random(2)[spec.name][i].Uniform());
    }
    trained.read = [this] { return original->ExportModel(); };
  }

  std::unique_ptr<Learner> SwapIn(const Formula& formula,
                                  std::unique_ptr<Backend> backend = testing::Cpu()) {
    const Host host = recording.host();
    Swap swap(
        trained, {{UELU_ROLE_MLP, formula}},
        [this](const auto& formulas) { return Make(formulas); },
        {1, [this](std::int64_t) { return batch; }}, host);
    std::unique_ptr<Learner> learner =
        Make(swap.formulas(), std::move(backend),
             {.batch_size = 16, .is_initialised = std::bind_front(&Swap::IsNew, &swap)});
    swap.Load(*learner);
    // Going back to the start, as after a divergence, gives the same weights.
    const Tensor first = learner->state().weights.cpu().clone();
    learner->Restart();
    swap.Load(*learner);
    EXPECT_TRUE(first.equal(learner->state().weights.cpu()));
    return learner;
  }

  double LossOf(Learner& learner) const { return learner.Evaluate(batch, {}).MeanLoss(); }

  ModelMaker model = experiments::GptOf(
      experiments::With(experiments::GptSettings(),
                        {{"block_size", 16}, {"n_layer", 2}, {"n_head", 2}, {"n_embd", 8}}),
      101);
  Tensor ids = at::arange(256, at::kLong).mul(37).remainder(101).view({16, 16});
  Batch batch{ids, ids};
  testing::RecordingHost recording;
  TrainedModel trained{"the model", {}};
  std::unique_ptr<Learner> original;
};

TEST_F(SwapTest, AFitFindsEachSitesOwnValueOnEveryBackEnd) {
  Plant(WithScope("tuelu", UELU_SCOPE_LAYER));
  for (const auto make_backend : {testing::Reference, testing::Cpu, testing::Cuda}) {
    const std::unique_ptr<Learner> swapped =
        SwapIn(WithScope("tuelu", UELU_SCOPE_CHANNEL), make_backend({}));
    for (std::size_t site = 0; site < 2; ++site) {
      const Tensor error =
          swapped->Sites()[site].parameters[0].sub(original->Sites()[site].parameters[0]);
      EXPECT_LT(error.abs().max().item<double>(), 1e-3);
    }
    EXPECT_NEAR(LossOf(*swapped), LossOf(*original), 1e-5);
  }
}

// A fit to one channel's rows alone can be far off on the inputs that they lack.
TEST_F(SwapTest, ChannelsStartAtTheirSitesFit) {
  Plant(testing::ShippedFormula("gelu"));
  const std::vector<SiteState> by_site = SwapIn(WithScope("tswish", UELU_SCOPE_LAYER))->Sites();
  const std::vector<SiteState> by_channel =
      SwapIn(WithScope("tswish", UELU_SCOPE_CHANNEL))->Sites();
  EXPECT_NEAR(by_site[0].ValuesAt(0)[0], 1.75, 0.1);  // z * sigmoid(1.7 * z) is close to GELU
  EXPECT_LT(by_channel[0].parameters[0].sub(by_site[0].parameters[0]).abs().max().item<double>(),
            1e-3);
}

TEST_F(SwapTest, AValueThatTheModelSharesIsFittedToAllTheSites) {
  Plant(WithScope("tuelu", UELU_SCOPE_LAYER));
  const auto [low, high] =
      std::minmax({original->Sites()[0].ValuesAt(0)[0], original->Sites()[1].ValuesAt(0)[0]});
  const double margin = (high - low) / 5;
  EXPECT_THAT(SwapIn(WithScope("tuelu", UELU_SCOPE_MODEL))->Sites()[0].ValuesAt(0)[0],
              ::testing::AllOf(::testing::Gt(low + margin), ::testing::Lt(high - margin)));
}

TEST_F(SwapTest, TheSameFormulaKeepsWhatItLearnedAndAFixedOneDropsIt) {
  Plant(WithScope("tuelu", UELU_SCOPE_CHANNEL));
  EXPECT_TRUE(
      SwapIn(trained.formulas[0].formula)->state().weights.equal(original->state().weights));
  EXPECT_NE(LossOf(*SwapIn(testing::ShippedFormula("dgelu"))), LossOf(*original));
}

TEST_F(SwapTest, WithNothingToFitToAFormulaKeepsItsFirstValuesAndSaysSo) {
  Plant(testing::ShippedFormula("gelu"));
  trained.formulas = {};
  EXPECT_NEAR(SwapIn(testing::ShippedFormula("tuelu"))->Sites()[0].ValuesAt(0)[0], 1.25, 1e-6);
  EXPECT_THAT(recording.notices, ::testing::Contains(::testing::HasSubstr("are not fitted")));
}

}  // namespace
}  // namespace uelu::train
