// What the learners share: a blueprint's weights in one flat array, and the back end that updates
// it.
#ifndef UELU_SDK_TRAIN_LEARNERS_FLAT_LEARNER_HPP_
#define UELU_SDK_TRAIN_LEARNERS_FLAT_LEARNER_HPP_

#include <memory>
#include <vector>

#include "sdk/train/backends/backend.hpp"
#include "sdk/train/learners/learner.hpp"

namespace uelu::train {

class FlatLearner : public Learner {
 public:
  using Learner::Differentiate;
  Score Differentiate(const Batch& batch, const Observer& observer) override;
  GradientNorm Step(double learning_rate) override;
  std::vector<StepResult> Train(const Batch& batch, double learning_rate) override;
  std::vector<StepResult> Await() override { return Collect(/*all=*/true); }
  std::int64_t steps() const override { return state_.steps; }
  void Restart() override;
  Score Evaluate(const Batch& batch, const Observer& observer) override;
  double Probe(const Batch& batch, const Observer& observer) override;

  const Formula& formula() const override { return blueprint_.formula(); }
  void Schedule(std::int64_t step, std::int64_t steps) override;
  std::vector<SiteState> Sites() const override;

  // A model's file has the weights, the names tied to them, and each scheduled parameter's value at
  // each site. The optimiser's moments have names that start "adamw/".
  weights::File ExportModel() const override;
  absl::Status ImportModel(const weights::File& file) override;
  weights::File ExportTraining() const override;
  absl::Status ImportTraining(const weights::File& file) override;

  const Blueprint& blueprint() const { return blueprint_; }
  const Backend& backend() const { return *backend_; }
  const TrainingState& state() const { return state_; }

 protected:
  FlatLearner(const Formula& formula, std::unique_ptr<Backend> backend, const Recipe& recipe,
              std::int64_t seed);

  // Call it once the blueprint is complete.
  void Start(std::int64_t positions);
  Pass PassFor(std::int64_t replica, const Operations& operations, const Observer& observer) const;

  // Scores some samples, and adds `gradient_scale` times their summed loss's gradient to the
  // pass's.
  virtual Score ScorePart(const Pass& pass, const Batch& part, double gradient_scale) = 0;

  Blueprint blueprint_;
  std::unique_ptr<Backend> backend_;
  Recipe recipe_;

 private:
  enum class Mode : std::uint8_t { kEvaluate, kProbe, kTrain };

  void Initialise();
  Update NextUpdate(double learning_rate);
  std::vector<StepResult> Collect(bool all);
  Score Run(const Batch& batch, Mode mode, const Observer& observer);

  std::int64_t seed_;
  Random dropout_;
  TrainingState state_;
  bool weights_changed_ = true;     // since the back end last loaded them
  std::vector<double> parameters_;  // the formula's; only those that are not trained are read
  // For each replica, the weights as leaves of autograd that add to that replica's gradients.
  std::vector<std::vector<Tensor>> leaves_;
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LEARNERS_FLAT_LEARNER_HPP_
