// A formula as CUDA source, for NVRTC. The parts that are the same for every formula are in cuda/.
#ifndef UELU_SDK_FORMULA_EMIT_CUDA_SOURCE_HPP_
#define UELU_SDK_FORMULA_EMIT_CUDA_SOURCE_HPP_

#include <cstdint>
#include <string>
#include <uelu/formula.hpp>

namespace uelu::formula {

struct CudaKernels {
  std::string functions;  // `activate` and `differentiate`, to append to kernels that call them
  std::string source;     // cuda/activation.cu, with those functions
  std::int64_t reductions = 0;  // how many floats `differentiate` needs room for in each row
};

CudaKernels CudaKernelsOf(const Formula& formula);

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_EMIT_CUDA_SOURCE_HPP_
