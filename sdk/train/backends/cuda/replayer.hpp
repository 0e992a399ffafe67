// Doing the same work on batch after batch with one launch.
#ifndef UELU_SDK_TRAIN_BACKENDS_CUDA_REPLAYER_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CUDA_REPLAYER_HPP_

#include <functional>

#include "sdk/train/backends/cuda/gpu.hpp"
#include "sdk/train/learners/batch.hpp"

namespace uelu::cuda {

class Replayer {
 public:
  // Queues `work` on the batch, once that is on the device. The first size of batch to come three
  // times in a row is captured, and from then on `work` is not called for it.
  void Run(const Gpu& gpu, const train::Batch& batch,
           const std::function<void(const train::Batch&)>& work);

 private:
  train::Batch fixed_;  // where the graph reads its batch
  int repeats_ = 0;
  std::function<void()> replay_;
};

}  // namespace uelu::cuda

#endif  // UELU_SDK_TRAIN_BACKENDS_CUDA_REPLAYER_HPP_
