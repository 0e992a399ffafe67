// Fitting a formula's trainable parameters to the outputs of the formula that it replaces.
#ifndef UELU_SDK_TRAIN_SWAP_FIT_HPP_
#define UELU_SDK_TRAIN_SWAP_FIT_HPP_

#include <uelu/host.hpp>

#include "sdk/train/swap/site_samples.hpp"

namespace uelu::train {

// Sets the formulas' weights at the sampled sites to minimise their squared error on the samples,
// with L-BFGS. Sites that share a parameter are fitted together. A per-channel parameter moves by
// the same amount in every channel, since the samples have too few of one channel's rare, large
// inputs to fit it alone. `weights` is flat, in the learner's layout, and on the CPU.
void FitFormulas(const Learner& learner, const SiteSamples& samples, const Tensor& weights,
                 const Host& host);

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_SWAP_FIT_HPP_
