#include "sdk/train/learners/layer_learner.hpp"

#include <utility>

#include "sdk/train/layers/flop_counter.hpp"

namespace uelu::train {

LayerLearner::LayerLearner(const ModelMaker& make_model, Blueprint blueprint,
                           std::unique_ptr<Backend> backend, const Recipe& recipe,
                           std::int64_t seed)
    : Learner(std::move(blueprint), std::move(backend), recipe, seed),
      model_(make_model(blueprint_)) {
  Start(model_->positions());
}

Score LayerLearner::ScorePart(const Pass& pass, const Batch& part, double gradient_scale) {
  const Loss loss{model_->head(), recipe_.label_smoothing, gradient_scale};
  return backend_->ScoreFeatures(pass, loss, model_->Features(pass, part.inputs), part.targets);
}

double LayerLearner::CountStepFlops(const Batch& batch) const {
  const c10::NoGradGuard only_shapes;
  const FlopCounter counter;
  const Observer none;
  const Pass pass = PassFor(0, counter, none);
  const Tensor sample = batch.inputs.narrow(0, 0, 1).to(backend_->device());
  counter.ScoreFeatures(pass, {model_->head()}, model_->Features(pass, sample), {});
  return 3 * counter.flops() * static_cast<double>(batch.inputs.size(0));
}

}  // namespace uelu::train
