// What differs between training on images and on text. The loop in loop.hpp does the rest.
#ifndef UELU_SDK_TRAIN_LOOP_TASK_HPP_
#define UELU_SDK_TRAIN_LOOP_TASK_HPP_

#include <cstdint>
#include <functional>
#include <string>
#include <uelu/host.hpp>
#include <vector>

#include "sdk/train/backends/backend.hpp"
#include "sdk/train/learners/learner.hpp"

namespace uelu::train {

// Scores the model, with its present weights, on some batches.
using Scorer = std::function<Score(const Batches&)>;

// The epoch or iteration that a step belongs to, and the run's last one, both counted from 1.
// Scheduled parameters follow it.
struct Tick {
  std::int64_t number;
  std::int64_t last;
};

struct Evaluation {
  Row curve;
  double merit;  // the best checkpoint is the first with the highest merit
  Row if_best;   // goes into the final row if this checkpoint is the best
};

// Steps count from 1. Every answer depends only on its arguments, the settings and the seed, and
// batches may be asked for from any thread.
class Task {
 public:
  virtual ~Task() = default;

  virtual const Dataset& dataset() const = 0;
  // Throws BadInput if the data is enough to score a checkpoint on, but not to train on.
  virtual void RequireTrainingData() const {}
  // What the user should know of the settings before the runs begin.
  virtual std::vector<std::string> Notices() const { return {}; }
  virtual Recipe recipe() const = 0;
  virtual std::int64_t steps() const = 0;

  // Copies the training data to the back end's device, if there is room, and returns whether it
  // did. Batches are then made there, and must be asked for on the thread that trains.
  virtual bool MoveDataToDevice(const Backend& /*backend*/) { return false; }
  virtual Batch TrainingBatch(std::int64_t step) const = 0;
  virtual double LearningRate(std::int64_t step) const = 0;
  virtual Tick TickOf(std::int64_t step) const = 0;

  // Whether the loop evaluates after this step. It must do so after the last one.
  virtual bool EvaluatesAfter(std::int64_t step) const = 0;
  // `trained` sums the training batches since the evaluation before.
  virtual Evaluation Evaluate(std::int64_t step, const Score& trained,
                              const Scorer& score) const = 0;
  // Whether `seconds` counts from the start of the run, or from the evaluation before.
  virtual bool SecondsAccumulate() const = 0;

  // The loop calls these two once training is over, with the best checkpoint's weights loaded.
  virtual Row FinalScores(const Scorer& score) const = 0;
  // The batches for the histograms of the activation's inputs. The diagnostics and the self-check
  // use the first one too.
  virtual Batches ProbeBatches() const = 0;

  // The batches on which a formula that is swapped into a trained model is fitted.
  virtual Batches FittingBatches() const { return ProbeBatches(); }
  // The scores of a pretrained model before the first step of fine-tuning. The loop adds them to
  // the final row.
  virtual Row SwapScores(const Scorer& /*score*/) const { return {}; }
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LOOP_TASK_HPP_
