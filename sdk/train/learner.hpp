// A model with its weights and its optimiser, on an engine.
//
// On the tuned path each thread takes its share of a batch through the whole model, forward and
// backward, a few samples at a time. Their activations stay in that core's cache, little memory is
// live, and threads meet only to update the weights. The plain path takes the batch at once.
#ifndef UELU_SDK_TRAIN_LEARNER_HPP_
#define UELU_SDK_TRAIN_LEARNER_HPP_

#include <cstdint>
#include <memory>
#include <vector>

#include "sdk/train/engine.hpp"
#include "sdk/train/layers/loss.hpp"
#include "sdk/train/model.hpp"
#include "sdk/train/optimiser.hpp"
#include "sdk/train/team.hpp"

namespace uelu::train {

struct Recipe {
  std::int64_t batch_size = 1;
  double weight_decay = 0;
  double max_gradient_norm = 0;  // 0 for no clipping
  double label_smoothing = 0;
};

// Roughly the most memory that training the model will take, in bytes, not counting a GPU's.
double EstimateBytes(const Blueprint& blueprint, const Model& model, const Engine& engine,
                     const Recipe& recipe);

class Learner {
 public:
  Learner(const ModelMaker& make_model, const Formula& formula, const Engine& engine,
          const Recipe& recipe, std::int64_t seed);

  // A training step is these two. The score is from before the update.
  Score Differentiate(const Batch& batch, const Observer& observer = {});
  void Step(double learning_rate);

  Score Evaluate(const Batch& batch, const Observer& observer = {});

  // Moves the formula's scheduled parameters to `step` of `steps`.
  void Schedule(std::int64_t step, std::int64_t steps);

  // The present values of the formula's parameters at a site, on the CPU.
  std::vector<Tensor> ParametersAt(const Site& site) const;

  // Between Differentiate and Step.
  Tensor GradientOf(const WeightSpec& spec) const;

  // A weight's part of a flat tensor.
  static Tensor View(const Tensor& flat, const WeightSpec& spec);

  const Blueprint& blueprint() const { return blueprint_; }
  const TrainingState& state() const { return state_; }

  // For loading a checkpoint. Write into the tensors; do not replace them.
  TrainingState& EditState();
  void SetParameter(std::size_t index, double value) { parameters_[index] = value; }

 private:
  Score Run(const Batch& batch, bool training, const Observer& observer);
  Pass PassFor(std::int64_t member, const Observer& observer) const;
  void LoadMaps();

  Blueprint blueprint_;
  std::unique_ptr<Model> model_;
  Engine engine_;
  Recipe recipe_;
  Random dropout_;
  Team team_;
  TrainingState state_;
  std::vector<double> parameters_;

  // For each member of the team: its own gradients, and the weights as leaves that add to them.
  std::vector<Tensor> gradients_;
  std::vector<std::vector<Tensor>> leaves_;

  std::vector<std::unique_ptr<kernels::LinearMap>> maps_;
  bool maps_are_stale_ = true;
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LEARNER_HPP_
