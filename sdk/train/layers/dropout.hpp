// Dropout whose mask depends on the seed, the step, the layer's name and an element's place in the
// batch. It is the same on every back end and at any number of threads.
#ifndef UELU_SDK_TRAIN_LAYERS_DROPOUT_HPP_
#define UELU_SDK_TRAIN_LAYERS_DROPOUT_HPP_

#include <cstdint>
#include <string>
#include <utility>

#include "sdk/train/layers/operations.hpp"

namespace uelu::train {

class Dropout {
 public:
  Dropout(std::string name, double rate) : name_(std::move(name)), rate_(rate) {}

  // The first dimension is the samples.
  Tensor operator()(const Pass& pass, const Tensor& x) const {
    const DropoutMask mask = MaskFor(pass, x.numel() / x.size(0));
    return mask.drops() ? pass.operations.Drop(mask, x) : x;
  }

  DropoutMask MaskFor(const Pass& pass, std::int64_t elements_per_sample) const {
    if (!pass.dropout || rate_ == 0) return {};
    DropoutMask mask = DropoutMask::Of(rate_, (*pass.dropout)[name_].bits());
    mask.layer = name_;
    return mask.From(pass.first_sample * elements_per_sample);
  }

 private:
  std::string name_;
  double rate_;
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LAYERS_DROPOUT_HPP_
