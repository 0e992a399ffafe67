// The two functions that are generated from a formula, and appended to the source that calls them.
#ifndef UELU_SDK_FORMULA_EMIT_CUDA_FORMULA_CUH_
#define UELU_SDK_FORMULA_EMIT_CUDA_FORMULA_CUH_

#include "sdk/formula/emit/cuda/prelude.cuh"

namespace uelu::cuda {

// A formula's inputs, or the gradients by them. Only a gated formula has u.
template <typename T>
struct Inputs {
  Array<T> z, u;
};

// What the generated code loads for one pack. It leaves out those that it does not read.
struct Operands {
  Pack<sizeof(Stored)> z, u, by_y;
};

// The forward and backward passes. All the block's threads must call them. T is `const Stored`,
// unless the kernel writes to those arrays: the gradients that `differentiate` writes to `by` may
// overwrite its inputs.
template <typename T>
__device__ inline void activate(const FormulaArguments& formula, Range rows, Int64 columns,
                                Inputs<T> in, Array<Stored> y);
template <typename T>
__device__ inline void differentiate(const FormulaArguments& formula, Range rows, Int64 columns,
                                     Inputs<T> in, Array<T> by_y, Inputs<Stored> by,
                                     Matrix reductions);

}  // namespace uelu::cuda

#endif  // UELU_SDK_FORMULA_EMIT_CUDA_FORMULA_CUH_
