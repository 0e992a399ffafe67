// A model's head and its cross-entropy, where the backward pass begins.
#ifndef UELU_SDK_TRAIN_LAYERS_LOSS_HPP_
#define UELU_SDK_TRAIN_LAYERS_LOSS_HPP_

#include "sdk/train/kernels/cross_entropy.hpp"
#include "sdk/train/layers/linear.hpp"

namespace uelu::train {

using kernels::Score;

// Scores head(features) against the targets. Unless `gradient_scale` is 0, it also adds that
// multiple of the summed loss's gradient to every weight's.
Score ScoreAndDifferentiate(const Pass& pass, const Linear& head, const Tensor& features,
                            const Tensor& targets, double smoothing, double gradient_scale);

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LAYERS_LOSS_HPP_
