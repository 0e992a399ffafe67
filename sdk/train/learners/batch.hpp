// Some samples and their targets.
#ifndef UELU_SDK_TRAIN_LEARNERS_BATCH_HPP_
#define UELU_SDK_TRAIN_LEARNERS_BATCH_HPP_

#include "sdk/train/backends/upload.hpp"

namespace uelu::train {

// The first dimension of both tensors is the samples. They are on the CPU, unless the task has
// moved its data to the device.
struct Batch {
  at::Tensor inputs;
  at::Tensor targets;

  Batch On(c10::Device device) const { return {Upload(inputs, device), Upload(targets, device)}; }
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LEARNERS_BATCH_HPP_
