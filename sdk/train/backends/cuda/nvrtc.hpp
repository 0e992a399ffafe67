// Compiling CUDA source. It needs no GPU, and no CUDA toolkit.
#ifndef UELU_SDK_TRAIN_BACKENDS_CUDA_NVRTC_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CUDA_NVRTC_HPP_

#include <absl/status/statusor.h>

#include <filesystem>
#include <string>

namespace uelu::cuda {

// Returns a cubin for that compute capability, such as 90. It is cached in the folder `cache`, if
// that is given and writable. NotFound if there is no NVRTC. A CUDA LibTorch brings one, and so
// does uelu's conda environment; the variable UELU_NVRTC can name another.
absl::StatusOr<std::string> CompileWithNvrtc(const std::string& source, int capability,
                                             const std::filesystem::path& cache = {});

// Opens that NVRTC, and the library of builtins beside it. Null if there is none. Given a name with
// no folder, a copy that LibTorch has already loaded comes before any on the search path.
void* OpenNvrtc(const std::string& name);

// The oldest compute capability that NVRTC compiles for, such as 75. It is 0 if there is no NVRTC.
int LeastCapabilityOfNvrtc();

}  // namespace uelu::cuda

#endif  // UELU_SDK_TRAIN_BACKENDS_CUDA_NVRTC_HPP_
