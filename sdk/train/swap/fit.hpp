// Fitting a formula's trainable parameters to what another formula gave.
#ifndef UELU_SDK_TRAIN_SWAP_FIT_HPP_
#define UELU_SDK_TRAIN_SWAP_FIT_HPP_

#include <uelu/host.hpp>

#include "sdk/train/swap/site_samples.hpp"

namespace uelu::train {

// Changes the weights of the formulas at the sampled sites, from their present values, to those
// with the least squared error on the samples. Sites that share a parameter are fitted together.
// `weights` is flat, in the learner's layout, and on the CPU.
void FitFormulas(const Learner& learner, const SiteSamples& samples, const Tensor& weights,
                 const Host& host);

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_SWAP_FIT_HPP_
