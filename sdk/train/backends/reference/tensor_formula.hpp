// A formula's graph as LibTorch operations, for any device.
#ifndef UELU_SDK_TRAIN_BACKENDS_REFERENCE_TENSOR_FORMULA_HPP_
#define UELU_SDK_TRAIN_BACKENDS_REFERENCE_TENSOR_FORMULA_HPP_

#include <cstdint>
#include <span>
#include <vector>

#include "sdk/train/layers/pass.hpp"

namespace uelu::train {

// The values of the `wanted` nodes. `inputs` are by index, with z first. Each parameter is a scalar
// or has z's last dimension, and a result broadcasts to z's shape.
std::vector<Tensor> EvaluateOnTensors(std::span<const UeluNode> nodes,
                                      std::span<const std::uint32_t> wanted,
                                      std::span<const Tensor> inputs,
                                      std::span<const Tensor> parameters);

// The value of each of a site's parameters: a scalar, or one for each channel. Autograd links a
// trainable one to its weight.
std::vector<Tensor> ParametersAt(const Pass& pass, const Site& site);

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_BACKENDS_REFERENCE_TENSOR_FORMULA_HPP_
