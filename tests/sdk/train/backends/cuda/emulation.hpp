// Running CUDA source on the CPU, with a fibre for each thread of a block. It shows that the
// kernels' arithmetic and barriers are right, and nothing about a GPU.
#ifndef UELU_TESTS_SDK_TRAIN_BACKENDS_CUDA_EMULATION_HPP_
#define UELU_TESTS_SDK_TRAIN_BACKENDS_CUDA_EMULATION_HPP_

#include <string>

#include "sdk/train/backends/cuda/gpu.hpp"

namespace uelu::testing {

class EmulatedKernels {
 public:
  // Compiles with UELU_TEST_COMPILER, or else the build's compiler.
  explicit EmulatedKernels(const std::string& source);

  // Throws if the threads do not all come to the same shuffles and barriers, or if one loads or
  // stores at an address that is not aligned to the access, as a GPU would.
  void Run(const char* kernel, const cuda::Grid& grid, const cuda::Arguments& arguments) const;

 private:
  void* library_;
};

}  // namespace uelu::testing

#endif  // UELU_TESTS_SDK_TRAIN_BACKENDS_CUDA_EMULATION_HPP_
