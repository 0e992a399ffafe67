// Sums across a kernel's blocks, in a fixed order and with no atomics. Each block adds to its own
// row of a matrix, whose columns are the score and the gradients of every weight that is a scalar
// or a vector. One launch then adds up the rows.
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

  // The columns for a weight's gradient. Undefined if there is no such weight.
  Tensor Of(std::optional<train::Weight> weight) const {
    return weight ? parts_.at(*weight) : Tensor();
  }
  Tensor OfScore() const { return sums_.narrow(1, 0, 2); }

  // Puts the score in `readings` and adds the rest to `gradient`. `program` is GatherSource().
  void Gather(const Program& program, const Tensor& readings, const Tensor& gradient) const;

 private:
  Tensor places_;  // where each column belongs in the flat gradient
  Tensor sums_;
  std::map<train::Weight, Tensor> parts_;
};

}  // namespace uelu::cuda

#endif  // UELU_SDK_TRAIN_BACKENDS_CUDA_PARTIAL_SUMS_HPP_
