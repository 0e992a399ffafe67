// The three matrix products of a linear layer, at either precision.
#ifndef UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_LINEAR_MAP_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_LINEAR_MAP_HPP_

#include <memory>

#include "sdk/train/backends/cpu/kernels/matrix.hpp"

namespace uelu::kernels {

// Holds a copy of a weight W, laid out for its products. Calls run on the calling thread, and any
// number of threads may make the const ones at once. Matrices are contiguous.
class LinearMap {
 public:
  virtual ~LinearMap() = default;

  // Takes W, of outputs by inputs. Call it whenever W has changed.
  virtual void Load(Matrix weight) = 0;

  // y = x W' + bias, which may be null.
  virtual void Forward(Matrix x, const float* bias, Matrix y) const = 0;

  // dW += dy' x, and dx = dy W unless dx has no data.
  virtual void Backward(Matrix x, Matrix dy, Matrix dx, Matrix weight_gradient) const = 0;
};

std::unique_ptr<LinearMap> MakeFloat32Map();

// Rounds the factors to bf16, and sums in float32. Without instructions for that, it multiplies the
// rounded factors as floats, in which their products are exact.
std::unique_ptr<LinearMap> MakeBf16Map();

// The same by oneDNN, which needs CpuHasBf16().
std::unique_ptr<LinearMap> MakeOneDnnBf16Map();
bool CpuHasBf16();

// Whether the CPU has bf16 instructions that oneDNN uses and MakeBf16Map does not, such as AMX.
bool Bf16NeedsOneDnn();

}  // namespace uelu::kernels

#endif  // UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_LINEAR_MAP_HPP_
