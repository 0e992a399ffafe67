// The learner for a model that is made of the layers in layers/, on any back end.
#ifndef UELU_SDK_TRAIN_LEARNERS_LAYER_LEARNER_HPP_
#define UELU_SDK_TRAIN_LEARNERS_LAYER_LEARNER_HPP_

#include <memory>
#include <optional>

#include "sdk/train/layers/activation.hpp"
#include "sdk/train/layers/model.hpp"
#include "sdk/train/learners/learner.hpp"

namespace uelu::train {

class LayerLearner final : public Learner {
 public:
  LayerLearner(const ModelMaker& make_model, Blueprint blueprint, std::unique_ptr<Backend> backend,
               const Recipe& recipe, std::int64_t seed);

  // The FLOPs in the matrix products of one training step on a batch like this one. The backward
  // pass counts as twice the forward pass.
  double CountStepFlops(const Batch& batch) const;

 private:
  Score ScorePart(const Pass& pass, const Batch& part, double gradient_scale) override;

  std::unique_ptr<Model> model_;
  std::optional<ActivationLayer> on_logits_;
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LEARNERS_LAYER_LEARNER_HPP_
