// The types in which the host passes arguments to a CUDA kernel. The host's compiler and NVRTC both
// read this file, so it may include nothing but other such files.
#ifndef UELU_SDK_FORMULA_EMIT_CUDA_ARGUMENTS_HPP_
#define UELU_SDK_FORMULA_EMIT_CUDA_ARGUMENTS_HPP_

namespace at {
class Tensor;
}

namespace uelu::cuda {

using Int64 = long;  // NVRTC has no <cstdint>

// Every block has kWarps warps of kLanes threads.
inline constexpr int kWarps = 16, kLanes = 32, kThreads = kWarps * kLanes;
inline constexpr int kParameterSlots = 32;

// The element type of a layer's output in memory. It is float32, or bf16 if the kernel is compiled
// with STORES_BF16. In host code the type is incomplete, and an Array<Stored> accepts a tensor of
// either type.
#ifndef __CUDACC__
struct Stored;
#elif defined(STORES_BF16)
struct Stored {
  unsigned short bits;
};
#else
using Stored = float;
#endif

// A tensor's memory, as rows of its last dimension. `values` is null for an undefined tensor.
template <typename T>
struct Array {
#ifdef __CUDACC__
  __device__ T& operator[](Int64 index) const { return values[index]; }
  __device__ T& operator()(Int64 row, Int64 column) const { return values[row * stride + column]; }
  __device__ T* row(Int64 index) const { return values + index * stride; }
  __device__ explicit operator bool() const { return values != nullptr; }
#else
  Array() = default;
  Array(const at::Tensor& tensor);  // NOLINT(google-explicit-constructor): reads as an argument
#endif
  T* values = nullptr;
  Int64 stride = 0;  // elements from one row to the next
  Int64 bytes = 0;   // for counting a step's memory traffic; no kernel reads it
};

using Input = Array<const float>;
using Matrix = Array<float>;
// Partial sums: each block adds to its own row, and a later kernel adds up the rows.
using Sums = Array<float>;

// The first argument of every kernel: the rows that its blocks share out, and their length.
struct Shape {
  Int64 rows, columns;
};

// What a formula's code needs besides z and u. Only the backward pass uses the sums and
// `reductions`. Here and below, `by_x` is the gradient of the loss with respect to x.
struct FormulaArguments {
  Input values;                     // of the parameters that are not trainable
  Input weights[kParameterSlots];   // of those that are
  Sums by_weight[kParameterSlots];  // the gradients of those weights
  Sums by_z_bias, by_u_bias;        // null unless z and u come from layers with biases
  Matrix reductions;                // room for each row's results of sum, mean and amax
};

// `forward` writes y. `backward` reads by_y, and writes by_z and by_u.
struct ActivationArguments {
  Array<const Stored> z{}, u{}, by_y{};
  Array<Stored> y{}, by_z{}, by_u{};
  FormulaArguments formula{};
};

}  // namespace uelu::cuda

#endif  // UELU_SDK_FORMULA_EMIT_CUDA_ARGUMENTS_HPP_
