// The interface of a back end, which does a model's arithmetic on some device.
#ifndef UELU_SDK_TRAIN_BACKENDS_BACKEND_HPP_
#define UELU_SDK_TRAIN_BACKENDS_BACKEND_HPP_

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "sdk/train/layers/operations.hpp"
#include "sdk/train/learners/batch.hpp"
#include "sdk/train/optim/optimiser.hpp"

namespace uelu::train {

// All that training changes. The tensors are flat, in the blueprint's layout.
struct TrainingState {
  // Calls `zeros` for each tensor, including those of the optimisers' state.
  static TrainingState Allocate(const Optimisers& optimisers, std::int64_t replicas,
                                const std::function<Tensor()>& zeros);

  Tensor weights;
  Optimisers optimisers;
  std::vector<Tensor> gradients{};  // one for each replica; the batch's gradient is their sum
  std::int64_t steps = 0;
};

// The settings of one update of the weights.
struct Update {
  double learning_rate = 0;
  double max_norm = 0;    // of all the gradients together; 0 for no clipping
  std::int64_t step = 1;  // counted from 1

  // The factor by which gradients with that norm are multiplied.
  double Clip(double norm) const {
    return max_norm > 0 ? std::min(max_norm / (norm + 1e-6), 1.0) : 1;
  }
  GradientNorm Measure(double norm) const { return {norm, Clip(norm) < 1}; }

  // Runs one optimiser's own LibTorch operations, with the first replica's gradients.
  void Run(Optimiser& optimiser, double norm, const TrainingState& state) const;
};

struct BackendOptions {
  std::int64_t threads = 1;
  bool bf16 = false;  // mixed precision, as layers/operations.hpp defines it
  bool tf32 = false;  // LibTorch has been set to use TF32 products on the GPU
  // On a GPU, whether a narrow MLP may be one kernel of ours, with its own matrix multiplications.
  // If false, those are always LibTorch's.
  bool own_products = true;

  // The type in which a layer's output is kept.
  at::ScalarType ActivationType() const { return bf16 ? at::kBFloat16 : at::kFloat; }
};

// The model and the size of its batches.
struct Workload {
  const Blueprint& blueprint;
  std::int64_t positions;  // in a sample
  std::int64_t batch_size;
};

// Takes `count` of a batch's samples, from `first`, through the model. A replica is a copy of the
// gradients: calls for different replicas may overlap in time, and those for one replica do not.
using SamplesPass =
    std::function<Score(std::int64_t replica, std::int64_t first, std::int64_t count)>;

// Runs training steps on a device, without making the CPU wait for each one to end.
class StepQueue {
 public:
  struct Step {
    const Batch& batch;
    const Pass& pass;
    Update update;
    // Takes the batch through the model, once it is on the device.
    std::function<Score(const Batch&)> differentiate;
  };

  virtual ~StepQueue() = default;

  virtual void Push(const Step& step) = 0;

  // Returns the results of the steps that have ended. With `all`, it first waits for every step. A
  // step whose loss is not finite is the last one returned: neither it nor any later step has
  // changed the weights.
  virtual std::vector<StepResult> Collect(bool all) = 0;
};

// One back end serves one model. Making one is cheap: it takes no thread or memory until Start.
class Backend : public LayerOperations {
 public:
  virtual c10::Device device() const = 0;
  // For a run's record, such as "tuned, AVX2".
  virtual std::string Describe() const = 0;

  // Roughly how many floats training will hold in main memory. A GPU's memory does not count.
  virtual double EstimateFloats(const Workload& workload) const = 0;

  // Call it once, before any other work. It gives a state of zeros. The blueprint must outlive the
  // back end.
  virtual TrainingState Start(const Workload& workload, const Optimisers& optimisers) = 0;

  // A copy of a task's data on the device. Undefined if batches are better made on the CPU.
  virtual Tensor CopyToDeviceIfRoom(const Tensor& /*data*/) const { return {}; }

  // Call it before a pass whenever the weights have changed.
  virtual void LoadWeights(const Tensor& weights) = 0;

  // Calls `pass` for each of the parts into which it cuts a batch, and sums the scores. The parts
  // and the order of the sums are the same in every run.
  virtual Score ForEachPart(std::int64_t samples, const SamplesPass& pass) = 0;

  // Call it before a part goes through the model.
  virtual void BeginPass(const Pass& /*pass*/) {}

  // The cross-entropy, and its backward pass unless `gradient_scale` is 0.
  virtual Score ScoreLogits(const Tensor& logits, const Tensor& targets, double label_smoothing,
                            double gradient_scale) const;

  // Runs all the optimisers, and zeroes the gradients. Returns their norm before clipping.
  virtual double Optimise(const Update& update, TrainingState& state) = 0;

  // Null if the back end is synchronous.
  virtual StepQueue* queue() { return nullptr; }

  // Why a step could not be captured as a CUDA graph; empty unless that was tried and failed. The
  // steps are then launched one by one, with the same results.
  virtual std::string CaptureFailure() const { return ""; }
  // Whether a pass has used a kernel that BackendOptions::own_products would have left to LibTorch.
  virtual bool UsedOwnProducts() const { return false; }
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_BACKENDS_BACKEND_HPP_
