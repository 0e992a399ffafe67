// Fitting a formula's trainable parameters to what another formula gave.
#ifndef UELU_SDK_TRAIN_SWAP_FIT_HPP_
#define UELU_SDK_TRAIN_SWAP_FIT_HPP_

#include <uelu/host.hpp>

#include "sdk/train/swap/site_samples.hpp"

namespace uelu::train {

// Moves the weights of the formulas at the sampled sites to where their squared error on the
// samples is least. Sites that share a parameter are fitted together. All of a site's channels move
// by the same amount, since a sample has too few of one channel's rare, large inputs to fit it
// alone. `weights` is flat, in the learner's layout, and on the CPU.
void FitFormulas(const Learner& learner, const SiteSamples& samples, const Tensor& weights,
                 const Host& host);

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_SWAP_FIT_HPP_
