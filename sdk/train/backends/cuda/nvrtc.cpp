#include "sdk/train/backends/cuda/nvrtc.hpp"

#include <ATen/detail/CUDAHooksInterface.h>
#include <absl/strings/str_cat.h>
#include <nvrtc.h>

#include <array>
#include <cstdlib>
#include <vector>

#include "sdk/base/digest.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"
#include "sdk/train/backends/cuda/c_library.hpp"

namespace uelu::cuda {
namespace {

#define UELU_IN_NVRTC(name) UELU_FUNCTION_IN(Nvrtc(), name)

void* Nvrtc() {
  static void* const library = []() -> void* {
    if (const char* chosen = std::getenv("UELU_NVRTC")) return OpenNvrtc(chosen);
    // The driver is known to run binaries of LibTorch's CUDA version, and may refuse a later one's.
    const at::CUDAHooksInterface& libtorch = at::detail::getCUDAHooks();
    const long major = libtorch.hasCUDART() ? libtorch.versionCUDART() / 1000 : 13;
    return OpenNvrtc(absl::StrCat("libnvrtc.so.", major));
  }();
  return library;
}

// The gradient of amax tests whether a value equals the maximum that another loop found. Fused
// multiply-adds could round the value differently in the two loops.
constexpr const char* kRounding = "--fmad=false";

absl::StatusOr<std::string> CompileAfresh(const std::string& source, int capability) {
  nvrtcProgram program = nullptr;
  if (UELU_IN_NVRTC(nvrtcCreateProgram)(&program, source.c_str(), "uelu.cu", 0, nullptr, nullptr) !=
      NVRTC_SUCCESS)
    return absl::InternalError("NVRTC cannot start");
  const std::string architecture = absl::StrCat("--gpu-architecture=sm_", capability);
  const std::array options = {architecture.c_str(), "--std=c++17", kRounding};
  const bool compiled =
      UELU_IN_NVRTC(nvrtcCompileProgram)(program, options.size(), options.data()) == NVRTC_SUCCESS;
  std::size_t size = 0;
  (compiled ? UELU_IN_NVRTC(nvrtcGetCUBINSize) : UELU_IN_NVRTC(nvrtcGetProgramLogSize))(program,
                                                                                        &size);
  std::string result(size, '\0');
  (compiled ? UELU_IN_NVRTC(nvrtcGetCUBIN) : UELU_IN_NVRTC(nvrtcGetProgramLog))(program,
                                                                                result.data());
  UELU_IN_NVRTC(nvrtcDestroyProgram)(&program);
  if (compiled) return result;
  return absl::InternalError("NVRTC cannot compile a kernel: " +
                             result.substr(0, result.find('\0')));
}

}  // namespace

void* OpenNvrtc(const std::string& name) {
  void* library = dlopen(name.c_str(), RTLD_NOW);
  if (library == nullptr) return nullptr;
  // NVRTC opens its builtins by name, and pip's copy does not search its own folder for them.
  const auto version = UELU_FUNCTION_IN(library, nvrtcVersion);
  int major = 0;
  int minor = 0;
  Dl_info about{};
  version(&major, &minor);
  dladdr(reinterpret_cast<void*>(version), &about);
  const std::filesystem::path builtins =
      std::filesystem::path(about.dli_fname)
          .replace_filename(absl::StrCat("libnvrtc-builtins.so.", major, ".", minor));
  dlopen(builtins.c_str(), RTLD_NOW);
  return library;
}

// A cached file begins with the binary's digest, since the driver would not notice a damaged
// binary.
absl::StatusOr<std::string> CompileWithNvrtc(const std::string& source, int capability,
                                             const std::filesystem::path& cache) {
  if (Nvrtc() == nullptr)
    return NotFound(
        "there is no NVRTC of LibTorch's CUDA version; UELU_NVRTC can name libnvrtc.so");
  if (cache.empty()) return CompileAfresh(source, capability);
  int major = 0;
  int minor = 0;
  UELU_IN_NVRTC(nvrtcVersion)(&major, &minor);
  const std::string key =
      Sha256Of(absl::StrCat(major, ".", minor, " ", capability, kRounding, "\n", source));
  const std::string kept = ReadFile(cache / key).value_or("");
  if (kept.size() > key.size() && kept.starts_with(Sha256Of(kept.substr(key.size()))))
    return kept.substr(key.size());
  UELU_ASSIGN_OR_RETURN(std::string binary, CompileAfresh(source, capability));
  WriteFile(cache / key, Sha256Of(binary) + binary).IgnoreError();
  return binary;
}

int LeastCapabilityOfNvrtc() {
  int count = 0;
  if (Nvrtc() != nullptr) UELU_IN_NVRTC(nvrtcGetNumSupportedArchs)(&count);
  if (count == 0) return 0;
  std::vector<int> ascending(count);
  UELU_IN_NVRTC(nvrtcGetSupportedArchs)(ascending.data());
  return ascending.front();
}

}  // namespace uelu::cuda
