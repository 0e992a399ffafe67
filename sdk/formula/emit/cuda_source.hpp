// A formula as CUDA kernels, for NVRTC.
#ifndef UELU_SDK_FORMULA_EMIT_CUDA_SOURCE_HPP_
#define UELU_SDK_FORMULA_EMIT_CUDA_SOURCE_HPP_

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <uelu/formula.hpp>

#include "sdk/formula/graph/check.hpp"

namespace uelu::formula {

// A block is this many warps, of this many lanes.
inline constexpr std::int64_t kCudaWarps = 16;
inline constexpr std::int64_t kCudaLanes = 32;

// The arrays of a formula's kernels that come before the two of each parameter.
inline constexpr std::size_t kCudaLeadingArrays = 14;

// The one argument of every kernel, as the prelude declares it too.
struct CudaArguments {
  std::array<void*, kCudaLeadingArrays + 2 * kMaxParameters> array{};
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t sums_of_a_block = 0;
  std::array<std::int64_t, 4> integer{};
  std::array<float, 4> number{};
};

// What every source starts with: the arguments, the loops, and the sums of a warp and a block.
std::string CudaPrelude();

struct CudaKernels {
  std::string functions;  // the prelude, `activate` and `differentiate`, for other kernels to call
  std::string source;     // those, and `forward` and `backward`, whose comments say what they take
  std::int64_t reductions = 0;  // that `backward` keeps for each row
};

CudaKernels CudaKernelsOf(const Formula& formula);

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_EMIT_CUDA_SOURCE_HPP_
