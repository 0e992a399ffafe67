// The run's formula, applied at one site.
#ifndef UELU_SDK_TRAIN_LAYERS_ACTIVATION_HPP_
#define UELU_SDK_TRAIN_LAYERS_ACTIVATION_HPP_

#include <cstdint>
#include <string>
#include <vector>

#include "sdk/train/layers/pass.hpp"

namespace uelu::train {

class Activation {
 public:
  Activation(Blueprint& blueprint, const std::string& name, std::int64_t channels)
      : site_(blueprint.AddSite(name, channels)) {}

  // The last dimension is the channels.
  Tensor operator()(const Pass& pass, const Tensor& z) const;

  // The tuned form's two halves, on contiguous tensors. `dz` may be `dy`.
  void Forward(const Pass& pass, const Tensor& z, const Tensor& y) const;
  void Backward(const Pass& pass, const Tensor& z, const Tensor& dy, const Tensor& dz) const;

 private:
  std::size_t site_;
};

// The value of each of the formula's parameters at a site: a scalar, or one for each channel.
std::vector<Tensor> ParametersAt(const Pass& pass, const Site& site);

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LAYERS_ACTIVATION_HPP_
