#include "sdk/train/backends/cuda/nvrtc.hpp"

#include <absl/strings/str_cat.h>

#include <array>
#include <cstdlib>

#include "sdk/base/digest.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"
#include "sdk/train/backends/cuda/c_library.hpp"

namespace uelu::cuda {
namespace {

void* Nvrtc() {
  static void* const library = []() -> void* {
    if (const char* chosen = std::getenv("UELU_NVRTC")) return dlopen(chosen, RTLD_NOW);
    void* newest = dlopen("libnvrtc.so.13", RTLD_NOW);
    return newest != nullptr ? newest : dlopen("libnvrtc.so.12", RTLD_NOW);
  }();
  return library;
}

// The gradient of amax compares a value with itself as another loop computed it, so the compiler
// must not round the two differently.
constexpr const char* kRounding = "--fmad=false";

absl::StatusOr<std::string> CompileAfresh(const std::string& source, int capability) {
  void* program = nullptr;
  if (CallIn(Nvrtc(), "nvrtcCreateProgram", &program, source.c_str(), "uelu.cu", 0, nullptr,
             nullptr) != 0)
    return absl::InternalError("NVRTC cannot start");
  const std::string architecture = absl::StrCat("--gpu-architecture=sm_", capability);
  const std::array options = {architecture.c_str(), "--std=c++17", kRounding};
  const bool compiled = CallIn(Nvrtc(), "nvrtcCompileProgram", program,
                               static_cast<int>(options.size()), options.data()) == 0;
  std::size_t size = 0;
  CallIn(Nvrtc(), compiled ? "nvrtcGetCUBINSize" : "nvrtcGetProgramLogSize", program, &size);
  std::string result(size, '\0');
  CallIn(Nvrtc(), compiled ? "nvrtcGetCUBIN" : "nvrtcGetProgramLog", program, result.data());
  CallIn(Nvrtc(), "nvrtcDestroyProgram", &program);
  if (compiled) return result;
  return absl::InternalError("NVRTC cannot compile a kernel: " +
                             result.substr(0, result.find('\0')));
}

}  // namespace

// A cached file is the binary's digest and then the binary, since the driver trusts what it loads.
absl::StatusOr<std::string> CompileWithNvrtc(const std::string& source, int capability,
                                             const std::filesystem::path& cache) {
  if (Nvrtc() == nullptr)
    return absl::NotFoundError("there is no NVRTC; UELU_NVRTC can name libnvrtc.so");
  if (cache.empty()) return CompileAfresh(source, capability);
  int major = 0;
  int minor = 0;
  CallIn(Nvrtc(), "nvrtcVersion", &major, &minor);
  const std::string key =
      Sha256Of(absl::StrCat(major, ".", minor, " ", capability, kRounding, "\n", source));
  const std::string kept = ReadFile(cache / key).value_or("");
  if (kept.size() > key.size() && kept.starts_with(Sha256Of(kept.substr(key.size()))))
    return kept.substr(key.size());
  UELU_ASSIGN_OR_RETURN(std::string binary, CompileAfresh(source, capability));
  WriteFile(cache / key, Sha256Of(binary) + binary).IgnoreError();
  return binary;
}

}  // namespace uelu::cuda
