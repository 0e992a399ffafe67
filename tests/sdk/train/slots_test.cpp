// A model with two slots, whose formulas differ and use the same name for a parameter.
#include <ATen/ATen.h>
#include <gmock/gmock.h>

#include "sdk/train/layers/mlp.hpp"
#include "sdk/train/learners/checkpoint.hpp"
#include "sdk/train/probes/diagnostics.hpp"
#include "sdk/train/probes/formula_watch.hpp"
#include "sdk/train/probes/parameter_rows.hpp"
#include "tests/sdk/formula/formulas.hpp"
#include "tests/sdk/train/backends/cuda/gpus.hpp"
#include "tests/sdk/train/learners.hpp"

namespace uelu::train {
namespace {

using ::testing::ElementsAre;
using ::testing::Key;
using ::testing::Pair;

constexpr const char* kCapRole = "cap";

// The sites are a cap, the MLP's activation, and a second cap.
struct CappedMlp final : Model {
  explicit CappedMlp(Blueprint& b)
      : before(b, "before", 5, kCapRole),
        mlp(b, "mlp", {.width = 5, .hidden = 7, .hidden_dropout = 0, .output_dropout = 0}),
        after(b, "after", 5, kCapRole),
        output(b, "head", 5, 3) {}
  Tensor Features(const Pass& pass, const Tensor& x) const override {
    return after(pass, mlp(pass, before(pass, x)));
  }
  const Linear& head() const override { return output; }
  std::int64_t positions() const override { return 1; }

  ActivationLayer before;
  Mlp mlp;
  ActivationLayer after;
  Linear output;
};

LayerLearner WithTwoSlots(std::unique_ptr<Backend> backend, const char* cap = "k * tanh(c * z)") {
  const Blueprint blueprint(
      formula::Parsed("c * z * sigmoid(k * z)",
                      {formula::Trainable("k", 1.5), {"c", UELU_PARAMETER_FIXED, 0.75}}),
      {{kCapRole, formula::Parsed(cap, {{"k", UELU_PARAMETER_TRAINABLE, 2, 0, 0.5},
                                        {"c", UELU_PARAMETER_SCHEDULED, 1, 0.25}})}});
  return {[](Blueprint& b) { return std::make_unique<CappedMlp>(b); },
          blueprint,
          std::move(backend),
          {.batch_size = 4},
          1};
}

Batch FourSamples() {
  return {at::arange(20).sin().mul(2).view({4, 5}), at::arange(4).remainder(3)};
}

TEST(Slots, EachSiteAppliesTheFormulaOfItsRole) {
  for (const auto make_backend : {testing::Reference, testing::Cpu, testing::Cuda}) {
    LayerLearner learner = WithTwoSlots(make_backend({.threads = 2}));
    learner.Schedule(2, 2);
    std::map<std::string, Tensor> w;
    for (const auto& [name, array] : learner.ExportModel().arrays)
      w[name] = ToTensor(array).requires_grad_();

    const Batch batch = FourSamples();
    const auto cap = [&](const Tensor& z) {
      return (0.5 + at::softplus(w.at("activation.cap_k"))) * (0.25 * z).tanh();
    };
    const auto linear = [&](const std::string& name, const Tensor& x) {
      return at::linear(x, w.at(name + ".weight"), w.at(name + ".bias"));
    };
    const Tensor z = linear("mlp.up", cap(batch.inputs));
    const Tensor y = cap(linear("mlp.down", 0.75 * z * (w.at("activation.k") * z).sigmoid()));
    const Tensor loss = at::cross_entropy_loss(linear("head", y), batch.targets);
    loss.backward();

    EXPECT_NEAR(learner.Differentiate(batch).MeanLoss(), loss.item<double>(), 1e-6);
    for (const WeightSpec& spec : learner.blueprint().weights()) {
      EXPECT_TRUE(testing::GradientOf(learner, spec).allclose(w.at(spec.name).grad(), 1e-4, 1e-7))
          << spec.name;
    }
  }
}

// Rounding its results to bf16 would give back the logits as they were.
TEST(Slots, InBf16ASlightChangeToTheLogitsReachesTheLoss) {
  for (const auto make_backend : {testing::Reference, testing::Cpu, testing::Cuda}) {
    const auto loss_with = [&](const char* on_logits, bool bf16) {
      const Blueprint blueprint(
          formula::Parsed("z"),
          {{kCapRole, formula::Parsed("z")}, {UELU_ROLE_LOGITS, formula::Parsed(on_logits)}});
      LayerLearner learner([](Blueprint& b) { return std::make_unique<CappedMlp>(b); }, blueprint,
                           make_backend({.bf16 = bf16}), {.batch_size = 4}, 1);
      return learner.Differentiate(FourSamples()).MeanLoss();
    };
    const auto change = [&](bool bf16) {
      return loss_with("1.001 * z", bf16) - loss_with("z", bf16);
    };
    EXPECT_NEAR(change(true) / change(false), 1, 0.1);
  }
}

TEST(Slots, ACheckpointRestoresEachSlotsScheduledValues) {
  LayerLearner saved = WithTwoSlots(testing::Cpu());
  saved.Schedule(2, 2);
  LayerLearner loaded = WithTwoSlots(testing::Cpu());
  OrThrow(loaded.ImportModel(saved.ExportModel()));
  EXPECT_THAT(loaded.Sites()[1].ValuesAt(0), ElementsAre(1.5, 0.75));
  EXPECT_THAT(loaded.Sites()[2].ValuesAt(0), ElementsAre(::testing::DoubleNear(2, 1e-6), 0.25));
}

TEST(Slots, TheProbesMeasureEachSiteWithItsOwnFormula) {
  for (const auto make_backend : {testing::Reference, testing::Cpu}) {
    LayerLearner learner = WithTwoSlots(make_backend({}));
    EXPECT_THAT(TrainedParameters(learner),
                ElementsAre(Pair("trainable_k", 1.5), Key("trainable_cap_k")));
    EXPECT_EQ(LearnedFormula(learner, *learner.blueprint().FindSlot(kCapRole)).sites.size(), 2);
    const TableRows rows = Diagnose(learner, FourSamples()).sites;
    const auto site = [](int number) { return ::testing::Contains(Pair("site", number)); };
    EXPECT_THAT(rows, ElementsAre(Pair("cap_diagnostics", site(0)), Pair("diagnostics", site(0)),
                                  Pair("cap_diagnostics", site(1))));
    EXPECT_THAT(
        rows.at(0).second,
        ::testing::Contains(Pair(
            "output_max", ::testing::DoubleNear(
                              2 * FourSamples().inputs.tanh().abs().max().item<double>(), 1e-5))));
    EXPECT_THAT(ShapeRows(learner).back().second,
                ::testing::Contains(Pair("median", ::testing::DoubleNear(2 * std::tanh(5), 1e-5))));

    LayerLearner faulty = WithTwoSlots(make_backend({}), "k * log(c * z)");
    EXPECT_THAT(FindFormulaFault(faulty, FourSamples(), /*training=*/false),
                ::testing::StartsWith("at cap site 0, log(c * z) is "));
  }
}

TEST(Slots, ASiteIsRefusedIfItsRoleHasNoFormula) {
  Blueprint blueprint(formula::Parsed("z"));
  EXPECT_THAT([&] { CappedMlp{blueprint}; },
              ::testing::ThrowsMessage<BadInput>("before needs a formula for the role cap"));
}

}  // namespace
}  // namespace uelu::train
