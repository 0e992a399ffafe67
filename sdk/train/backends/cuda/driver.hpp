// Calling NVIDIA's driver.
#ifndef UELU_SDK_TRAIN_BACKENDS_CUDA_DRIVER_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CUDA_DRIVER_HPP_

#include <absl/strings/str_cat.h>
#include <cuda.h>

#include "sdk/train/backends/cuda/c_library.hpp"

// Throws if the call fails.
#define UELU_CALL_DRIVER(name, ...) \
  ::uelu::cuda::CheckDriver(#name, UELU_FUNCTION_IN(::uelu::cuda::Driver(), name)(__VA_ARGS__))

namespace uelu::cuda {

inline void* Driver() {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  return library;
}

inline void CheckDriver(const char* name, CUresult result) {
  if (result == CUDA_SUCCESS) return;
  const char* cause = nullptr;
  UELU_FUNCTION_IN(Driver(), cuGetErrorString)(result, &cause);
  throw std::runtime_error(
      absl::StrCat(name, " failed: ", cause == nullptr ? absl::StrCat("error ", result) : cause));
}

}  // namespace uelu::cuda

#endif  // UELU_SDK_TRAIN_BACKENDS_CUDA_DRIVER_HPP_
