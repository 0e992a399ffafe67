// Calling CUDA's libraries. They are opened at run time, so that a machine without them runs uelu.
#ifndef UELU_SDK_TRAIN_BACKENDS_CUDA_C_LIBRARY_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CUDA_C_LIBRARY_HPP_

#include <dlfcn.h>

#include <stdexcept>
#include <string>

// A function of an opened library, with the type that NVIDIA's header gives it. The name is quoted
// only after macros are expanded, since cuda.h turns cuMemGetInfo into cuMemGetInfo_v2, for
// example.
#define UELU_FUNCTION_IN(library, name) \
  reinterpret_cast<decltype(&(name))>(::uelu::cuda::FindSymbol(library, UELU_QUOTED(name)))
#define UELU_QUOTED(name) #name

namespace uelu::cuda {

inline void* FindSymbol(void* library, const char* name) {
  void* symbol = library == nullptr ? nullptr : dlsym(library, name);
  if (symbol == nullptr) throw std::runtime_error(std::string("CUDA's libraries lack ") + name);
  return symbol;
}

}  // namespace uelu::cuda

#endif  // UELU_SDK_TRAIN_BACKENDS_CUDA_C_LIBRARY_HPP_
