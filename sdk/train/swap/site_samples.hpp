// Samples of the inputs and outputs of a model's formulas, on real data.
#ifndef UELU_SDK_TRAIN_SWAP_SITE_SAMPLES_HPP_
#define UELU_SDK_TRAIN_SWAP_SITE_SAMPLES_HPP_

#include <map>
#include <set>
#include <string>

#include "sdk/train/learners/learner.hpp"

namespace uelu::train {

// Contiguous matrices on the CPU, with a row for each position and a column for each channel.
struct SiteSample {
  Tensor z;
  Tensor u;  // undefined unless the formula is gated
  Tensor y;
};
using SiteSamples = std::map<std::string, SiteSample>;  // by the site's name

// About a thousand rows for each site of those roles, from as few of the batches' samples as that
// takes. They are the same at any number of threads.
SiteSamples SampleSites(Learner& learner, const std::set<std::string>& roles,
                        const Batches& batches);

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_SWAP_SITE_SAMPLES_HPP_
