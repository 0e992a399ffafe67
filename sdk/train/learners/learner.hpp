// What the loop trains: a model with its weights and its optimiser.
#ifndef UELU_SDK_TRAIN_LEARNERS_LEARNER_HPP_
#define UELU_SDK_TRAIN_LEARNERS_LEARNER_HPP_

#include <absl/status/status.h>

#include <cstdint>
#include <uelu/formula.hpp>
#include <vector>

#include "sdk/formula/emit/kernel.hpp"
#include "sdk/train/layers/pass.hpp"
#include "sdk/train/learners/batch.hpp"
#include "sdk/train/learners/score.hpp"
#include "sdk/train/learners/step_result.hpp"
#include "sdk/train/optim/adamw.hpp"
#include "sdk/weights/weights.hpp"

namespace uelu::train {

struct Recipe {
  std::int64_t batch_size = 1;
  double weight_decay = 0;
  double max_gradient_norm = 0;  // 0 for no clipping
  double label_smoothing = 0;
};

// The activation at one site, as it stands.
struct SiteState {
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

  // As the CPU's kernel takes them, with nowhere to put gradients.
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

  // A training step is these two. The score is from before the update.
  virtual Score Differentiate(const Batch& batch, const Observer& observer) = 0;
  Score Differentiate(const Batch& batch) { return Differentiate(batch, {}); }
  virtual GradientNorm Step(double learning_rate) = 0;

  // Both at once, though on a GPU it only begins them. It gives the results of the steps that have
  // ended since the last call. One whose loss is not finite is the last, and leaves the learner as
  // it was before that step, apart from its gradients.
  virtual std::vector<StepResult> Train(const Batch& batch, double learning_rate);
  // Waits for the rest. Call it between Train and anything else.
  virtual std::vector<StepResult> Await() { return {}; }

  virtual std::int64_t steps() const = 0;  // begun so far
  // Goes back to its first weights, with no step taken and no gradient.
  virtual void Restart() = 0;

  virtual Score Evaluate(const Batch& batch, const Observer& observer) = 0;
  // The same with a backward pass, of which nothing is kept. Returns the gradient's norm. It must
  // not come between Differentiate and Step.
  virtual double Probe(const Batch& batch, const Observer& observer) = 0;

  virtual const Formula& formula() const = 0;
  // Moves the formula's scheduled parameters to `step` of `steps`.
  virtual void Schedule(std::int64_t step, std::int64_t steps) = 0;
  virtual std::vector<SiteState> Sites() const = 0;  // in depth order

  // The model's weights by name. Importing is InvalidArgument, naming the weight, if one is
  // missing, has another shape, or is not the model's. It ignores names that have a slash.
  virtual weights::File ExportModel() const = 0;
  virtual absl::Status ImportModel(const weights::File& file) = 0;

  // The same, with all else that the next step depends on.
  virtual weights::File ExportTraining() const = 0;
  virtual absl::Status ImportTraining(const weights::File& file) = 0;
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LEARNERS_LEARNER_HPP_
