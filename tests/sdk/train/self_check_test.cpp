// The self-check's use of memory, and its verdicts in bf16. backends/cuda/ has the faults that it
// finds in kernels.
#include "sdk/train/loop/self_check.hpp"

#include <ATen/ops/arange.h>
#include <gmock/gmock.h>

#include "plugins/experiments/models/models.hpp"
#include "sdk/formula/graph/roles.hpp"
#include "sdk/train/loop/jumps.hpp"
#include "tests/plugins/experiments/sizes.hpp"
#include "tests/sdk/formula/formulas.hpp"
#include "tests/sdk/train/backends/cuda/gpus.hpp"
#include "tests/sdk/train/learners.hpp"

namespace uelu::train {
namespace {

struct SelfCheckOfAGpt : ::testing::Test {
  static ModelMaker Gpt(std::int64_t layers, double dropout = 0.25) {
    using namespace experiments;
    const Sizes sizes = {{"block_size", 16}, {"n_embd", 32}, {"n_head", 2}, {"n_layer", layers}};
    return GptOf(With(GptSettings(), sizes, dropout), 11);
  }

  static std::unique_ptr<Learner> Make(std::unique_ptr<Backend> backend, const Formula& formula,
                                       const Recipe& recipe = {}) {
    return std::make_unique<LayerLearner>(Gpt(1), formula, std::move(backend), recipe, 1);
  }

  // In bf16. `plant` may change the model and the formulas that the fast kernels get.
  SelfCheck Split(decltype(testing::Cpu)* fast, const std::vector<RoleFormula>& formulas,
                  const std::function<void(ModelMaker&, std::vector<RoleFormula>&)>& plant) const {
    const auto make = [=](ModelMaker model, std::vector<RoleFormula> used,
                          const std::string& kernels) -> std::unique_ptr<Learner> {
      if (kernels != "plain") plant(model, used);
      return std::make_unique<LayerLearner>(
          model, Blueprint(used.front().formula, {used.begin() + 1, used.end()}),
          (kernels == "plain" ? testing::Reference : fast)({.bf16 = true}), Recipe{}, 1);
    };
    SelfCheck check{std::bind_front(make, Gpt(4), formulas), batch, 4, /*tolerance=*/0.1};
    check.around_jumps = SplitAroundJumps(check, Gpt(4), formulas, make);
    return check;
  }

  const Tensor ids = at::arange(7 * 16).square().remainder(11).view({7, 16});
  const Batch batch{ids, ids.flip(1)};
  const Formula tuelu = testing::ShippedFormula("tuelu");
};

// Plain kernels that run out of memory on more than three samples.
struct ShortOfMemory final : ReferenceBackend {
  Score ScoreFeatures(const Pass& pass, const Loss& loss, const Tensor& features,
                      const Tensor& targets) const override {
    TORCH_CHECK_WITH(OutOfMemoryError, targets.size(0) <= 3, "out of memory");
    return ReferenceBackend::ScoreFeatures(pass, loss, features, targets);
  }
};

TEST_F(SelfCheckOfAGpt, ThePlainKernelsCanTakeTheBatchInParts) {
  const auto in_parts = Make(std::make_unique<ShortOfMemory>(), tuelu, {.most_samples_at_once = 3});
  const auto whole = Make(testing::Reference(), tuelu);
  const Score score = in_parts->Differentiate(batch), expected = whole->Differentiate(batch);
  EXPECT_EQ(score.count, expected.count);
  EXPECT_NEAR(score.MeanLoss(), expected.MeanLoss(), 1e-6);
  EXPECT_TRUE(in_parts->state().gradients[0].allclose(whole->state().gradients[0], 1e-4, 1e-7));
}

TEST_F(SelfCheckOfAGpt, TakesFewerSamplesIfMemoryRunsOut) {
  const auto fault_of = [&](const Formula& fast) {
    const auto make = [&](const std::string& kernels) {
      return Make(std::make_unique<ShortOfMemory>(), kernels == "plain" ? tuelu : fast);
    };
    return SelfCheck{make, batch, /*samples=*/16, /*tolerance=*/0.01}.FaultOf("tuned");
  };
  EXPECT_EQ(fault_of(tuelu), "");
  EXPECT_NE(fault_of(testing::ShippedFormula("relu")), "");
}

TEST_F(SelfCheckOfAGpt, InBf16AJumpIsNoFault) {
  const Formula jumps = formula::Parsed("where(abs(z) > 0.25, z, 0)");
  const Formula gated = formula::Parsed("where(abs(z) > 0.25, z, 0) * u");
  const auto nothing = [](auto&&...) {};
  for (const auto backend : {testing::Cpu, testing::Cuda})
    EXPECT_EQ(Split(backend, {{UELU_ROLE_MLP, jumps}}, nothing).FaultOf("tuned"), "");
  const SelfCheck everywhere = Split(testing::Cpu,
                                     {{UELU_ROLE_MLP, gated},
                                      {UELU_ROLE_NORM, jumps},
                                      {UELU_ROLE_ATTENTION_GATE, gated},
                                      {UELU_ROLE_LOGITS, jumps}},
                                     nothing);
  ASSERT_EQ(everywhere.around_jumps.size(), 2);
  for (const SelfCheck& half : everywhere.around_jumps) EXPECT_EQ(half.FaultOf("tuned"), "");
  EXPECT_TRUE(Split(testing::Cpu, {{UELU_ROLE_MLP, testing::ShippedFormula("gelu")}}, nothing)
                  .around_jumps.empty());
}

TEST_F(SelfCheckOfAGpt, InBf16AJumpHidesNoFaultInTheFormulaOrTheLayers) {
  const Formula right = formula::Parsed("where(abs(z) > 0.25, z, 0)");
  for (const char* wrong : {"where(abs(z) > 0.28, z, 0)", "where(abs(z) > 0.25, 1.15 * z, 0)"}) {
    const auto in_formula = [&](ModelMaker&, std::vector<RoleFormula>& used) {
      if (formula::AreSame(used[0].formula, right)) used[0].formula = formula::Parsed(wrong);
    };
    EXPECT_THAT(Split(testing::Cpu, {{UELU_ROLE_MLP, right}}, in_formula).FaultOf("tuned"),
                ::testing::HasSubstr("is off by"))
        << wrong;
  }
  const auto in_dropout = [](ModelMaker& model, const auto&) { model = Gpt(4, /*dropout=*/0.27); };
  EXPECT_THAT(Split(testing::Cpu, {{UELU_ROLE_MLP, right}}, in_dropout).FaultOf("tuned"),
              ::testing::HasSubstr("is off by"));
}

}  // namespace
}  // namespace uelu::train
