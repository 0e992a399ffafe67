// Dropout whose mask depends on the seed, the step, the layer's name and an element's place in the
// batch. It is the same on every device, on both paths and at any number of threads.
#ifndef UELU_SDK_TRAIN_LAYERS_DROPOUT_HPP_
#define UELU_SDK_TRAIN_LAYERS_DROPOUT_HPP_

#include <cstdint>
#include <string>
#include <utility>

#include "sdk/train/layers/pass.hpp"

namespace uelu::train {

class Dropout {
 public:
  Dropout(std::string name, double rate) : name_(std::move(name)), rate_(rate) {}

  // The first dimension is the samples.
  Tensor operator()(const Pass& pass, const Tensor& x) const;

  kernels::DropoutMask MaskFor(const Pass& pass, std::int64_t elements_per_sample) const;

 private:
  std::string name_;
  double rate_;
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LAYERS_DROPOUT_HPP_
