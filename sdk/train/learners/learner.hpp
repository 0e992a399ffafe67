// What the loop trains: a model's weights in one flat array, with its optimisers and its back end.
// A subclass supplies the model.
#ifndef UELU_SDK_TRAIN_LEARNERS_LEARNER_HPP_
#define UELU_SDK_TRAIN_LEARNERS_LEARNER_HPP_

#include <absl/status/status.h>

#include <cstdint>
#include <limits>
#include <memory>
#include <vector>

#include "sdk/formula/emit/kernel.hpp"
#include "sdk/train/backends/backend.hpp"
#include "sdk/train/optim/adamw.hpp"
#include "sdk/weights/weights.hpp"

namespace uelu::train {

// The training hyperparameters that a learner needs. The learning rate is given at each step.
struct Recipe {
  std::int64_t batch_size = 1;
  double weight_decay = 0;
  double max_gradient_norm = 0;  // 0 for no clipping
  double label_smoothing = 0;
  OptimisersMaker make_optimisers = AdamWForAll();
  // Whether to initialise a weight. That is slow for a large model, and wasted on weights that a
  // checkpoint will replace.
  std::function<bool(const WeightSpec&)> is_initialised = [](const WeightSpec&) { return true; };
  // To save memory, Differentiate and Evaluate take no more samples than this through the model at
  // once. That changes only the order of the sums, unless the model has a batch norm.
  std::int64_t most_samples_at_once = std::numeric_limits<std::int32_t>::max();
};

// The present values of the formula's parameters at one site.
struct SiteState {
  const FormulaSlot& slot;
  std::size_t number = 0;  // among the sites of that slot
  std::int64_t channels = 0;
  // For each of the formula's parameters, on the CPU: a scalar, or a value for each channel.
  std::vector<Tensor> parameters;

  std::vector<double> ValuesAt(std::int64_t channel) const {
    std::vector<double> at;
    at.reserve(parameters.size());
    for (const Tensor& values : parameters)
      at.push_back(values.const_data_ptr<float>()[channel % values.numel()]);
    return at;
  }

  // The parameters in the form that the CPU's kernel takes, with no arrays for gradients.
  std::vector<formula::Binding> Bindings() const {
    std::vector<formula::Binding> bindings;
    bindings.reserve(parameters.size());
    for (const Tensor& values : parameters) {
      bindings.push_back({values.const_data_ptr<float>(), values.dim() == 0
                                                              ? formula::Varies::kNever
                                                              : formula::Varies::kByColumn});
    }
    return bindings;
  }
};

class Learner {
 public:
  virtual ~Learner() = default;

  // A training step is these two calls. The score is from before the update.
  Score Differentiate(const Batch& batch, const Observer& observer = {});
  GradientNorm Step(double learning_rate);

  // Does both, or on a GPU only queues them. Returns the results of the steps that have ended since
  // the last call. A step whose loss is not finite is the last one returned, and leaves the learner
  // as it was before that step, apart from its gradients.
  std::vector<StepResult> Train(const Batch& batch, double learning_rate);
  // Waits for the steps that are still queued. Call it between Train and any other method.
  std::vector<StepResult> Await() { return Collect(/*all=*/true); }

  std::int64_t steps() const { return state_.steps; }  // begun so far
  // Goes back to the initial weights, with no step taken and no gradient.
  virtual void Restart();

  Score Evaluate(const Batch& batch, const Observer& observer);
  // Evaluates with a backward pass for the observer to see, and then discards the gradient. Returns
  // the gradient's norm. It must not come between Differentiate and Step.
  double Probe(const Batch& batch, const Observer& observer);

  // Sets each scheduled parameter to its value at `step` of `steps`.
  void Schedule(std::int64_t step, std::int64_t steps);
  std::vector<SiteState> Sites() const;  // in the blueprint's order

  // The weights by name, with the copies of tied weights and each scheduled parameter's value at
  // each site. ImportModel returns InvalidArgument, naming the weight, if one is missing, has
  // another shape, or is not the model's. It ignores names with a slash, which are training state.
  virtual weights::File ExportModel() const;
  virtual absl::Status ImportModel(const weights::File& file);

  // The model, with the optimisers' state and the count of steps.
  weights::File ExportTraining() const;
  absl::Status ImportTraining(const weights::File& file);

  const Blueprint& blueprint() const { return blueprint_; }
  const Backend& backend() const { return *backend_; }
  const TrainingState& state() const { return state_; }

 protected:
  // `blueprint` has the formulas, and no layers yet.
  Learner(Blueprint blueprint, std::unique_ptr<Backend> backend, const Recipe& recipe,
          std::int64_t seed);

  // Allocates and initialises the weights. Call it once the blueprint is complete. Throws BadInput
  // if the model has no site for a formula in a role other than the MLP's.
  void Start(std::int64_t positions);
  Pass PassFor(std::int64_t replica, const LayerOperations& operations,
               const Observer& observer) const;

  // Scores some samples. Unless `gradient_scale` is 0, it also runs the backward pass, which adds
  // the gradient of `gradient_scale` times their summed loss to the gradients of the pass's
  // weights.
  virtual Score ScorePart(const Pass& pass, const Batch& part, double gradient_scale) = 0;

  Blueprint blueprint_;
  std::unique_ptr<Backend> backend_;
  Recipe recipe_;

 private:
  enum class Mode : std::uint8_t { kEvaluate, kProbe, kTrain };

  void Initialise();
  Update NextUpdate(double learning_rate);
  std::vector<StepResult> Collect(bool all);
  Score Run(const Batch& batch, Mode mode, const Observer& given);

  std::int64_t seed_;
  TrainingState state_;
  bool weights_changed_ = true;                  // since the back end last loaded them
  std::vector<std::vector<double>> parameters_;  // see Pass::parameters
  // For each replica, the weights as leaves of autograd that add to that replica's gradients.
  std::vector<std::vector<Tensor>> leaves_;
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LEARNERS_LEARNER_HPP_
