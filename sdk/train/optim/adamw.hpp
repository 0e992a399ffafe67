// AdamW, as PyTorch computes it.
#ifndef UELU_SDK_TRAIN_OPTIM_ADAMW_HPP_
#define UELU_SDK_TRAIN_OPTIM_ADAMW_HPP_

#include "sdk/train/optim/optimiser.hpp"

namespace uelu::train {

struct AdamWOptions {
  double beta1 = 0.9;
  double beta2 = 0.999;
  // Multiplies the schedule's learning rate, which is Muon's when the two are used together.
  double rate_factor = 1;
};

// At step t, with gradient g and learning rate lr:
//   m += (1 - beta1)(g - m);  v += (1 - beta2)(g^2 - v)
//   weight = weight * keep - step_size * m / (sqrt(v) * correction + epsilon)
// where keep = 1 - lr * weight_decay, step_size = lr / (1 - beta1^t), and
// correction = 1 / sqrt(1 - beta2^t).
class AdamW final : public Optimiser {
 public:
  static constexpr double kEpsilon = 1e-8;
  // The order of the coefficients. Each group has its own `keep`.
  enum Coefficient : std::uint8_t { kStepSize, kCorrection, kFirstKeep };

  explicit AdamW(std::vector<ParameterGroup> its_groups, const AdamWOptions& its_options = {})
      : Optimiser(std::move(its_groups), {kFirstMoments, kSecondMoments}), options(its_options) {}

  std::vector<double> Coefficients(double learning_rate, std::int64_t step) const override;
  const Tensor& first_moments() const { return state.at(kFirstMoments); }
  const Tensor& second_moments() const { return state.at(kSecondMoments); }

  const AdamWOptions options;

 private:
  static constexpr const char* kFirstMoments = "adamw/m/";
  static constexpr const char* kSecondMoments = "adamw/v/";

  void Update(const Tensor& weights, const Tensor& gradient, const Tensor& coefficients) override;
};

// One AdamW for every weight.
OptimisersMaker AdamWForAll(const AdamWOptions& options = {});

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_OPTIM_ADAMW_HPP_
