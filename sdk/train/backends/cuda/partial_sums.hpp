// Where each block of a kernel leaves its share of the score, and of the gradients of the biases,
// the norms and the activation. One launch then adds them all up.
#ifndef UELU_SDK_TRAIN_BACKENDS_CUDA_PARTIAL_SUMS_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CUDA_PARTIAL_SUMS_HPP_

#include <map>
#include <optional>

#include "sdk/train/backends/cuda/gpu.hpp"
#include "sdk/train/layers/blueprint.hpp"

namespace uelu::cuda {

class PartialSums {
 public:
  PartialSums(const train::Blueprint& blueprint, c10::Device device);

  // Undefined if there is no such weight.
  Tensor Of(std::optional<train::Weight> weight) const {
    return weight ? parts_.at(*weight) : Tensor();
  }
  Tensor OfScore() const { return sums_.narrow(1, 0, 2); }
  std::int64_t of_a_block() const { return sums_.size(1); }

  Launch Gather(const Tensor& readings, const Tensor& gradient) const;

 private:
  Tensor places_;  // of each column, in the flat gradient
  Tensor sums_;
  std::map<train::Weight, Tensor> parts_;
};

}  // namespace uelu::cuda

#endif  // UELU_SDK_TRAIN_BACKENDS_CUDA_PARTIAL_SUMS_HPP_
