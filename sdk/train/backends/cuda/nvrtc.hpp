// Compiling CUDA source. It needs no GPU, and no CUDA toolkit.
#ifndef UELU_SDK_TRAIN_BACKENDS_CUDA_NVRTC_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CUDA_NVRTC_HPP_

#include <absl/status/statusor.h>

#include <filesystem>
#include <string>

namespace uelu::cuda {

// Gives a binary for that compute capability, such as 90, and stores it in `cache` if that is named
// and can be written. NotFound if there is no NVRTC. A CUDA LibTorch brings one, and so does the
// environment; UELU_NVRTC can name another.
absl::StatusOr<std::string> CompileWithNvrtc(const std::string& source, int capability,
                                             const std::filesystem::path& cache = {});

// Opens that NVRTC, and the library of builtins beside it. Null if there is none. Given a name with
// no folder, a copy that LibTorch has already loaded comes before any on the search path.
void* OpenNvrtc(const std::string& name);

// The oldest compute capability that NVRTC compiles for, such as 75. It is 0 if there is no NVRTC.
int LeastCapabilityOfNvrtc();

}  // namespace uelu::cuda

#endif  // UELU_SDK_TRAIN_BACKENDS_CUDA_NVRTC_HPP_
