// AdamW, as PyTorch computes it.
#ifndef UELU_SDK_TRAIN_OPTIM_ADAMW_HPP_
#define UELU_SDK_TRAIN_OPTIM_ADAMW_HPP_

#include "sdk/train/optim/optimiser.hpp"

namespace uelu::train {

//   m += (1 - beta1)(g - m);  v += (1 - beta2)(g^2 - v)
//   weight = weight * keep - step_size * m / (sqrt(v) * correction + epsilon)
class AdamW final : public Optimiser {
 public:
  static constexpr double kBeta1 = 0.9;
  static constexpr double kBeta2 = 0.999;
  static constexpr double kEpsilon = 1e-8;
  // The order of the coefficients. Each group has its own `keep`.
  enum Coefficient : std::uint8_t { kStepSize, kCorrection, kFirstKeep };

  explicit AdamW(std::vector<ParameterGroup> its_groups)
      : Optimiser(std::move(its_groups), {kFirstMoments, kSecondMoments}) {}

  std::vector<double> Coefficients(double learning_rate, std::int64_t step) const override;
  const Tensor& first_moments() const { return state.at(kFirstMoments); }
  const Tensor& second_moments() const { return state.at(kSecondMoments); }

 private:
  static constexpr const char* kFirstMoments = "adamw/m/";
  static constexpr const char* kSecondMoments = "adamw/v/";

  void Update(const Tensor& weights, const Tensor& gradient, const Tensor& coefficients) override;
};

// One AdamW, with a group for the weights that decay and a group for the rest.
Optimisers AdamWForAll(const Blueprint& blueprint, double weight_decay);

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_OPTIM_ADAMW_HPP_
