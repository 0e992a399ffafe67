// What layers need to know during one pass over some samples.
//
// Each layer has a plain form in LibTorch operations, which runs on any device, and a tuned form
// for the CPU. Both take part in autograd, so a model may put any LibTorch operation between them.
#ifndef UELU_SDK_TRAIN_LAYERS_PASS_HPP_
#define UELU_SDK_TRAIN_LAYERS_PASS_HPP_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sdk/train/blueprint.hpp"
#include "sdk/train/kernels/dropout.hpp"
#include "sdk/train/kernels/linear_map.hpp"
#include "sdk/train/random.hpp"

namespace uelu::train {

using at::Tensor;

// Told what goes on within a model, from any of the pass's threads.
struct Observer {
  std::function<void(std::size_t site, const Tensor& z)> preactivations{};
  std::function<void(const std::string& name, const kernels::DropoutMask&)> dropout{};
};

struct Pass {
  const Tensor& operator[](Weight weight) const {
    return weights[static_cast<std::size_t>(weight)];
  }

  // For tuned forms, which add to a weight's gradient themselves.
  const float* Values(Weight weight) const { return (*this)[weight].const_data_ptr<float>(); }
  const Tensor& Gradient(Weight weight) const { return (*this)[weight].grad(); }
  const kernels::LinearMap& Map(Weight weight) const {
    return *maps[static_cast<std::size_t>(weight)];
  }

  const Blueprint& blueprint;
  std::span<const Tensor> weights;  // this thread's leaves, whose gradients it alone adds to
  std::span<const std::unique_ptr<kernels::LinearMap>> maps;
  std::span<const double> parameters;  // the present values of the formula's untrained ones
  const Observer& observer;
  bool tuned;
  bool bf16;
  std::optional<Random> dropout;  // empty in evaluation
  std::int64_t first_sample;      // within the batch
};

// A contiguous float32 tensor on the CPU, as rows of its last dimension.
inline kernels::Matrix AsMatrix(const Tensor& tensor) {
  return {tensor.data_ptr<float>(), tensor.numel() / tensor.size(-1), tensor.size(-1)};
}

// An uninitialised float32 tensor on the CPU.
Tensor Empty(at::IntArrayRef shape);

// From the output's gradient (contiguous) to each input's. Those left out at the end are none.
using Backward = std::function<std::vector<Tensor>(const Tensor&)>;

// Enters `output`, computed outside autograd from `inputs`, into the graph. `backward` may hold
// the output only through detach().
Tensor Differentiable(Tensor output, at::TensorList inputs, Backward backward);

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LAYERS_PASS_HPP_
