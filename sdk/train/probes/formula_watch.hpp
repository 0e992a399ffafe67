// Explains a divergence, by looking for an input at which a formula or its gradient is not finite.
#ifndef UELU_SDK_TRAIN_PROBES_FORMULA_WATCH_HPP_
#define UELU_SDK_TRAIN_PROBES_FORMULA_WATCH_HPP_

#include <string>

#include "sdk/train/learners/learner.hpp"

namespace uelu::train {

// Takes the batch through the model, as in training or as in evaluation. Returns the fault at the
// earliest site that has one, such as "at site 0, exp(z) is inf at z = 95.3", or an empty text. It
// is slow, so use it only on a batch whose loss was not finite.
std::string FindFormulaFault(Learner& learner, const Batch& batch, bool training);

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_PROBES_FORMULA_WATCH_HPP_
