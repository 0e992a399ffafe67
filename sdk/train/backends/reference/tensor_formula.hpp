// A formula's graph as LibTorch operations, for any device.
#ifndef UELU_SDK_TRAIN_BACKENDS_REFERENCE_TENSOR_FORMULA_HPP_
#define UELU_SDK_TRAIN_BACKENDS_REFERENCE_TENSOR_FORMULA_HPP_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <span>
#include <uelu/formula.hpp>
#include <vector>

namespace uelu::train {

// The values of the `wanted` nodes. `inputs` are by index, with z first. Each parameter is a scalar
// or has z's last dimension, and a result broadcasts to z's shape.
std::vector<at::Tensor> EvaluateOnTensors(std::span<const UeluNode> nodes,
                                          std::span<const std::uint32_t> wanted,
                                          std::span<const at::Tensor> inputs,
                                          std::span<const at::Tensor> parameters);

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_BACKENDS_REFERENCE_TENSOR_FORMULA_HPP_
