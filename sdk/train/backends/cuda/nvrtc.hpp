// Compiling CUDA source. It needs no GPU, and no CUDA toolkit.
#ifndef UELU_SDK_TRAIN_BACKENDS_CUDA_NVRTC_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CUDA_NVRTC_HPP_

#include <absl/status/statusor.h>

#include <filesystem>
#include <string>

namespace uelu::cuda {

// A binary for that compute capability, such as 90. It is kept in `cache`, if that is named and can
// be written. NotFound if there is no NVRTC: a CUDA LibTorch brings one, and UELU_NVRTC can name
// another.
absl::StatusOr<std::string> CompileWithNvrtc(const std::string& source, int capability,
                                             const std::filesystem::path& cache = {});

}  // namespace uelu::cuda

#endif  // UELU_SDK_TRAIN_BACKENDS_CUDA_NVRTC_HPP_
