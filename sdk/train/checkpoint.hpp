// A learner's tensors as named arrays, under the Python study's names.
#ifndef UELU_SDK_TRAIN_CHECKPOINT_HPP_
#define UELU_SDK_TRAIN_CHECKPOINT_HPP_

#include <absl/status/status.h>

#include "sdk/train/learner.hpp"
#include "sdk/weights/weights.hpp"

namespace uelu::train {

// The weights, the names tied to them, and each scheduled parameter's value at each site.
weights::File ExportModel(const Learner& learner);

// InvalidArgument, naming the weight, if one is missing, has another shape, or is not the model's.
absl::Status ImportModel(const weights::File& file, Learner& learner);

// The same with the optimiser's state, under names that start "adamw/". Import leaves alone any
// other name with a slash.
weights::File ExportTraining(const Learner& learner);
absl::Status ImportTraining(const weights::File& file, Learner& learner);

// A copy, in the array's own type.
Tensor ToTensor(const weights::Array& array);

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_CHECKPOINT_HPP_
