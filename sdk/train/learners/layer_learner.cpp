#include "sdk/train/learners/layer_learner.hpp"

#include <utility>

#include "sdk/train/backends/reference/backend.hpp"
#include "sdk/train/layers/attention.hpp"

namespace uelu::train {
namespace {

// Counts a forward pass's matrix products, at two operations for each multiplication, and returns
// zeros in their place. The masked half of causal attention does not count.
struct FlopCounter final : ReferenceBackend {
  using ReferenceBackend::Apply;
  Tensor Apply(const Pass&, const ActivationLayer&, const Tensor& z, const Tensor&) const override {
    return z;
  }

  Tensor Apply(const Pass&, const Linear& layer, const Tensor& x) const override {
    flops += 2.0 * static_cast<double>(x.numel()) * static_cast<double>(layer.outputs);
    std::vector<std::int64_t> shape = x.sizes().vec();
    shape.back() = layer.outputs;
    return x.new_zeros(shape);
  }

  Tensor Attend(const Pass&, const Attention& layer, const Tensor& packed,
                std::int64_t queries) const override {
    const std::int64_t width = packed.size(2) / 3;
    const std::int64_t pairs =
        layer.causal ? queries * (queries + 1) / 2 : queries * packed.size(1);
    flops += 4.0 * static_cast<double>(pairs) * static_cast<double>(packed.size(0) * width);
    return packed.new_zeros({packed.size(0), queries, width});
  }

  mutable double flops = 0;
};

}  // namespace

LayerLearner::LayerLearner(const ModelMaker& make_model, Blueprint blueprint,
                           std::unique_ptr<Backend> backend, const Recipe& recipe,
                           std::int64_t seed)
    : Learner(std::move(blueprint), std::move(backend), recipe, seed),
      model_(make_model(blueprint_)),
      on_logits_(
          ActivationLayer::IfAny(blueprint_, "logits", model_->head().outputs, UELU_ROLE_LOGITS)) {
  Start(model_->positions());
}

Score LayerLearner::ScorePart(const Pass& pass, const Batch& part, double gradient_scale) {
  const Loss loss{model_->head(), recipe_.label_smoothing, gradient_scale,
                  on_logits_ ? &*on_logits_ : nullptr};
  return backend_->ScoreFeatures(pass, loss, model_->Features(pass, part.inputs), part.targets);
}

double LayerLearner::CountStepFlops(const Batch& batch) const {
  const c10::NoGradGuard only_shapes;
  const FlopCounter counter;
  const Observer none;
  const Pass pass = PassFor(0, counter, none);
  const Tensor sample = batch.inputs.narrow(0, 0, 1).to(backend_->device());
  model_->head()(pass, model_->Features(pass, sample));
  return 3 * counter.flops * static_cast<double>(batch.inputs.size(0));
}

}  // namespace uelu::train
