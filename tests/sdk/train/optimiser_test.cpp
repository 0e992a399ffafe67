// A second optimiser beside AdamW, written as one class that no back end knows.
#include <ATen/ATen.h>
#include <gmock/gmock.h>

#include "sdk/train/layers/mlp.hpp"
#include "sdk/train/optim/schedule.hpp"
#include "tests/sdk/formula/formulas.hpp"
#include "tests/sdk/train/backends/cuda/gpus.hpp"
#include "tests/sdk/train/learners.hpp"

namespace uelu::train {
namespace {

class MomentumSgd final : public Optimiser {
 public:
  explicit MomentumSgd(const ParameterGroup& group) : Optimiser({group}, {"sgd/m/"}) {}

  std::vector<double> Coefficients(double learning_rate, std::int64_t /*step*/) const override {
    return {10 * learning_rate};
  }

 private:
  void Update(const Tensor& flat, const Tensor& gradient, const Tensor& coefficients) override {
    for (const WeightSpec& spec : weights()) {
      const Tensor momentum = View(state.at("sgd/m/"), spec).mul_(0.5).add_(View(gradient, spec));
      View(flat, spec).sub_(momentum * coefficients[0]);
    }
  }
};

Optimisers SgdForMatrices(const Blueprint& blueprint, double weight_decay) {
  ParameterGroup matrices, others{.weights = {}, .weight_decay = weight_decay};
  for (const WeightSpec& spec : blueprint.weights())
    (spec.multiplies ? matrices : others).weights.push_back(spec);
  return {std::make_shared<MomentumSgd>(matrices), std::make_shared<AdamW>(std::vector{others})};
}

struct OneMlp final : Model {
  explicit OneMlp(Blueprint& b) : mlp(b, "mlp", {5, 7, 0, 0}), output(b, "head", 5, 3) {}
  Tensor Features(const Pass& pass, const Tensor& x) const override { return mlp(pass, x); }
  const Linear& head() const override { return output; }
  std::int64_t positions() const override { return 1; }

  Mlp mlp;
  Linear output;
};

constexpr double kDecay = 0.25;
constexpr double kMaxNorm = 0.1;

LayerLearner WithTwoOptimisers(std::unique_ptr<Backend> backend) {
  return {[](Blueprint& b) { return std::make_unique<OneMlp>(b); },
          formula::Parsed("tanh(z)"),
          std::move(backend),
          {4, kDecay, kMaxNorm, 0, SgdForMatrices},
          1};
}

Batch SmallBatch() { return {at::arange(20).cos().view({4, 5}), at::arange(4).remainder(3)}; }

// Each step has its own rate, so that a replayed step which kept an earlier one would show.
void TrainUntil(std::int64_t steps, Learner& learner) {
  while (learner.steps() < steps)
    learner.Train(SmallBatch(), 0.01 * static_cast<double>(learner.steps() + 1));
  learner.Await();
}

TEST(Optimisers, EachUpdatesOnlyItsOwnGroups) {
  for (const auto make_backend : {testing::Reference, testing::Cpu, testing::Cuda}) {
    LayerLearner learner = WithTwoOptimisers(make_backend({.threads = 2}));
    learner.Differentiate(SmallBatch());
    const Tensor before = learner.state().weights.cpu().clone();
    const Tensor gradient = at::stack(learner.state().gradients).cpu().sum(0);
    ASSERT_TRUE(learner.Step(0.01).clipped);
    const Tensor clipped = gradient * kMaxNorm / gradient.norm();
    // In AdamW's first step, the corrected moments are the gradient and its square.
    const Tensor by_adamw = before * (1 - 0.01 * kDecay) - 0.01 * clipped / (clipped.abs() + 1e-8);
    for (const WeightSpec& spec : learner.blueprint().weights()) {
      const Tensor expected = View(spec.multiplies ? before - 0.1 * clipped : by_adamw, spec);
      EXPECT_TRUE(View(learner.state().weights.cpu(), spec).allclose(expected, 0, 1e-6))
          << spec.name;
      EXPECT_FALSE(testing::GradientOf(learner, spec).any().item<bool>()) << spec.name;
    }
  }
}

TEST(Optimisers, TrainAlikeOnEveryBackEndAndResumeToTheBit) {
  LayerLearner reference = WithTwoOptimisers(testing::Reference());
  TrainUntil(8, reference);
  for (const auto make_backend : {testing::Reference, testing::Cpu, testing::Cuda}) {
    LayerLearner whole = WithTwoOptimisers(make_backend({.threads = 2}));
    TrainUntil(4, whole);
    const weights::File half = whole.ExportTraining();
    TrainUntil(8, whole);
    EXPECT_TRUE(whole.state().weights.cpu().allclose(reference.state().weights, 0, 1e-5));

    for (const char* name : {"sgd/m/head.weight", "adamw/m/head.bias", "adamw/v/head.bias"})
      EXPECT_TRUE(half.arrays.contains(name)) << name;
    for (const char* name : {"sgd/m/head.bias", "adamw/m/head.weight"})
      EXPECT_FALSE(half.arrays.contains(name)) << name;
    LayerLearner resumed = WithTwoOptimisers(make_backend({.threads = 2}));
    OrThrow(resumed.ImportTraining(half));
    TrainUntil(8, resumed);
    EXPECT_TRUE(resumed.state().weights.cpu().equal(whole.state().weights.cpu()));
  }
}

TEST(Optimisers, ALossThatIsNotFiniteChangesNoWeightOrState) {
  for (const auto make_backend : {testing::Reference, testing::Cpu, testing::Cuda}) {
    LayerLearner learner = WithTwoOptimisers(make_backend({}));
    TrainUntil(4, learner);
    const weights::File before = learner.ExportTraining();
    learner.Train({SmallBatch().inputs.log(), SmallBatch().targets}, 0.01);
    learner.Await();
    EXPECT_EQ(learner.steps(), 4);
    for (const auto& [name, array] : learner.ExportTraining().arrays)
      EXPECT_EQ(array.bytes, before.arrays.at(name).bytes) << name;
  }
}

TEST(CosineSchedule, WarmsUpAndThenFallsToItsLastRate) {
  const CosineSchedule schedule{.peak = 4, .last = 2, .warmup = 4, .steps = 8};
  for (const auto& [step, rate] : {std::pair{1, 1}, {4, 4}, {6, 3}, {8, 2}})
    EXPECT_DOUBLE_EQ(schedule.RateAt(step), rate) << step;
}

TEST(WsdSchedule, WarmsUpStaysAndThenFallsLinearly) {
  WsdSchedule schedule{.peak = 4, .last = 2, .warmup = 2, .steps = 8, .decay_fraction = 0.5};
  for (const auto& [step, rate] : {std::pair{1, 2.0}, {2, 4}, {4, 4}, {5, 3.5}, {8, 2}})
    EXPECT_DOUBLE_EQ(schedule.RateAt(step), rate) << step;
  schedule.warmup = 8;
  for (const auto& [step, rate] : {std::pair{4, 2.0}, {6, 3}, {8, 2}})
    EXPECT_DOUBLE_EQ(schedule.RateAt(step), rate) << step;
}

}  // namespace
}  // namespace uelu::train
