#include "sdk/train/probes/diagnostics.hpp"

#include <ATen/ATen.h>
#include <gtest/gtest.h>

#include "sdk/train/layers/activation.hpp"
#include "tests/sdk/train/learners.hpp"

namespace uelu::train {
namespace {

// The activation's inputs are the batch's.
struct BareActivation final : Model {
  explicit BareActivation(Blueprint& b)
      : gain(b.Declare({"gain", {}, Init::Constant(1)})),
        layer(b, "layer", 4),
        output(b, "head", 4, 3) {}
  Tensor Features(const Pass& pass, const Tensor& z) const override {
    return layer(pass, z * pass[gain]);
  }
  const Linear& head() const override { return output; }
  std::int64_t positions() const override { return 1; }

  Weight gain;
  ActivationLayer layer;
  Linear output;
};

TEST(Diagnostics, MeasureWhatTheyName) {
  // The units are dead, nearly dead, saturated and alive.
  const Tensor z = at::tensor({-1.0F, 0.001F, 7.0F, 2.0F, -2.0F, -3.0F, 9.0F, -1.0F}).view({2, 4});
  const Batch batch{z, at::tensor({0L, 2L})};
  for (const auto make_backend : {testing::Reference, testing::Cpu}) {
    LayerLearner learner([](Blueprint& b) { return std::make_unique<BareActivation>(b); },
                         testing::ShippedFormula("relu6"), make_backend({.threads = 2}),
                         {.batch_size = 2}, 1);
    const Row row = Diagnose(learner, batch).sites.at(0).second;
    std::map<std::string, double> found(row.begin(), row.end());
    EXPECT_EQ(found["zero_fraction"], 4.0 / 8);
    EXPECT_EQ(found["negligible_fraction"], 5.0 / 8);
    EXPECT_EQ(found["dead_fraction"], 2.0 / 4);
    EXPECT_EQ(found["saturated_fraction"], 1.0 / 4);
    EXPECT_NEAR(found["output_mean"], 14.001 / 8, 1e-6);
    EXPECT_NEAR(found["output_rms"], std::sqrt(76.0 / 8), 1e-6);
    EXPECT_EQ(found["output_max"], 6);

    const auto weight = [&](int index) {
      return View(learner.state().weights, learner.blueprint().weights()[index]);
    };
    const Tensor y = at::relu6(z).requires_grad_();
    at::cross_entropy_loss(at::linear(y, weight(1), weight(2)), batch.targets, {},
                           at::Reduction::Sum)
        .backward();
    EXPECT_NEAR(found["gradient_rms"], y.grad().square().mean().sqrt().item<double>(), 1e-6);

    const double norm = Diagnose(learner, batch).gradient_norm;
    learner.Differentiate(batch);
    EXPECT_NEAR(learner.Step(0).norm, norm, 1e-6 * norm);
  }
}

}  // namespace
}  // namespace uelu::train
