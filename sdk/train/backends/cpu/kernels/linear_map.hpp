// The three matrix products of a linear layer, at either precision.
#ifndef UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_LINEAR_MAP_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_LINEAR_MAP_HPP_

#include <memory>

#include "sdk/train/backends/cpu/kernels/matrix.hpp"

namespace uelu::kernels {

// Holds a weight W, usually as a copy that is laid out for its products. Calls run on the calling
// thread, and any number of threads may make the const ones at once. Matrices are contiguous.
class LinearMap {
 public:
  virtual ~LinearMap() = default;

  // Takes W, of outputs by inputs. Call it whenever W has changed.
  virtual void Load(Matrix weight) = 0;

  // y = x W' + bias, which may be null. x has the map's precision, and y that or float32.
  virtual void Forward(AnyMatrix x, const float* bias, AnyMatrix y) const = 0;

  // dW += dy' x, and dx = dy W unless dx has no data. x and dy have the map's precision, and dx
  // that or float32.
  virtual void Backward(AnyMatrix x, AnyMatrix dy, AnyMatrix dx, Matrix weight_gradient) const = 0;
};

std::unique_ptr<LinearMap> MakeFloat32Map();
// Gives bit-identical results to MakeFloat32Map, but keeps no copy of W, which must stay valid
// while the map is used.
std::unique_ptr<LinearMap> MakeUnpackedFloat32Map();

// Rounds W to bf16, and sums in float32. It is the fastest on this CPU of the three maps below.
std::unique_ptr<LinearMap> MakeBf16Map();
bool CpuHasBf16();

// Uses matmul.hpp on pairs of bf16. It runs on any CPU, and is fast with AVX-512 BF16.
std::unique_ptr<LinearMap> MakePairedBf16Map();

// Uses oneDNN, and through it AMX if the CPU has that. It needs CpuHasBf16().
std::unique_ptr<LinearMap> MakeOneDnnBf16Map();

// Multiplies the rounded factors as floats. The product of two bf16 values is exact in float32, so
// this differs from the instructions only in the order of the sums and in keeping denormals.
std::unique_ptr<LinearMap> MakeEmulatedBf16Map();

}  // namespace uelu::kernels

#endif  // UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_LINEAR_MAP_HPP_
