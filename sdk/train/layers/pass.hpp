// What layers need to know during one pass over some samples.
#ifndef UELU_SDK_TRAIN_LAYERS_PASS_HPP_
#define UELU_SDK_TRAIN_LAYERS_PASS_HPP_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "sdk/train/blueprint.hpp"
#include "sdk/train/random.hpp"

namespace uelu::train {

using at::Tensor;

class Operations;

// Is shown the activation's input at each site, from any of the pass's threads. It may be empty.
using Observer = std::function<void(std::size_t site, const Tensor& z)>;

struct Pass {
  const Tensor& operator[](Weight weight) const {
    return weights[static_cast<std::size_t>(weight)];
  }

  const Blueprint& blueprint;
  const Operations& operations;
  std::span<const Tensor> weights;     // this replica's leaves, whose gradients it alone adds to
  std::span<const double> parameters;  // the present values of the formula's untrained ones
  const Observer& observer;
  std::optional<Random> dropout{};  // empty in evaluation
  std::int64_t first_sample = 0;    // within the batch
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LAYERS_PASS_HPP_
