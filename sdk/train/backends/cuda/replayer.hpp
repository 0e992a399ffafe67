// Captures the work on one batch as a CUDA graph, and replays it on the batches that follow.
#ifndef UELU_SDK_TRAIN_BACKENDS_CUDA_REPLAYER_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CUDA_REPLAYER_HPP_

#include <functional>
#include <string>

#include "sdk/train/backends/cuda/gpu.hpp"
#include "sdk/train/learners/batch.hpp"

namespace uelu::cuda {

class Replayer {
 public:
  // Copies the batch to the device and queues `work` on it. When three batches in a row have the
  // same size, the work is captured. Later batches of that size replay it, without calling `work`.
  // If the capture fails, `work` is called for that batch and for all later ones.
  void Run(const Gpu& gpu, const train::Batch& batch,
           const std::function<void(const train::Batch&)>& work);

  // Why the capture failed; empty if it has not.
  const std::string& failure() const { return failure_; }

 private:
  void TryToCapture(const Gpu& gpu, const std::function<void()>& work);

  train::Batch fixed_;  // where the graph reads its batch
  int repeats_ = 0;
  std::function<void()> replay_;
  std::string failure_;
};

}  // namespace uelu::cuda

#endif  // UELU_SDK_TRAIN_BACKENDS_CUDA_REPLAYER_HPP_
