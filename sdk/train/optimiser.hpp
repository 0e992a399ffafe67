// AdamW with clipping, over a model's one flat array of weights.
#ifndef UELU_SDK_TRAIN_OPTIMISER_HPP_
#define UELU_SDK_TRAIN_OPTIMISER_HPP_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <span>

#include "sdk/train/blueprint.hpp"
#include "sdk/train/team.hpp"

namespace uelu::train {

// All that training changes. The tensors are flat, in the blueprint's layout.
struct TrainingState {
  at::Tensor weights;
  at::Tensor first_moments;
  at::Tensor second_moments;
  std::int64_t steps = 0;
};

struct Update {
  double learning_rate = 0;
  double weight_decay = 0;
  double max_norm = 0;  // of all the gradients together; 0 for no clipping
};

// Each takes one step and zeroes the gradients. The tuned form sums one array from each member.
void PlainAdamW(const Blueprint& blueprint, const Update& update, const at::Tensor& gradient,
                TrainingState& state);
void TunedAdamW(const Blueprint& blueprint, const Update& update,
                std::span<const at::Tensor> gradients, TrainingState& state, Team& team);

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_OPTIMISER_HPP_
