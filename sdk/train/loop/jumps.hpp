// The self-check for a model whose formula may be discontinuous, as hardshrink is.
//
// Two back ends add in different orders, so below float32 their activations differ in the last bit
// after a few layers. A jump turns that bit into a whole unit that is on in one and off in the
// other, and the gradients can then differ by more than the tolerance, with no kernel at fault.
#ifndef UELU_SDK_TRAIN_LOOP_JUMPS_HPP_
#define UELU_SDK_TRAIN_LOOP_JUMPS_HPP_

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "sdk/train/layers/model.hpp"
#include "sdk/train/loop/self_check.hpp"

namespace uelu::train {

using AnyLearnerMaker = std::function<std::unique_ptr<Learner>(
    const ModelMaker&, const std::vector<RoleFormula>&, const std::string& kernels)>;

// Two checks that cover the same kernels as `whole`, with its tolerance: the model with smooth
// formulas, and the formulas straight after the inputs, where both back ends see the same values.
// Empty if no formula has a comparison, and so none can jump.
std::vector<SelfCheck> SplitAroundJumps(const SelfCheck& whole, const ModelMaker& make_model,
                                        const std::vector<RoleFormula>& formulas,
                                        const AnyLearnerMaker& make_learner);

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LOOP_JUMPS_HPP_
