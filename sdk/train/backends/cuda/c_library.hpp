// Calling CUDA's libraries, which are opened as the program runs, so that every build has this
// code.
#ifndef UELU_SDK_TRAIN_BACKENDS_CUDA_C_LIBRARY_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CUDA_C_LIBRARY_HPP_

#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace uelu::cuda {

// Their functions return 0 for success. The arguments' types must be exactly the function's.
template <typename... Arguments>
int CallIn(void* library, const char* name, Arguments... arguments) {
  void* function = library == nullptr ? nullptr : dlsym(library, name);
  if (function == nullptr) throw std::runtime_error(std::string("CUDA's libraries lack ") + name);
  return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
}

}  // namespace uelu::cuda

#endif  // UELU_SDK_TRAIN_BACKENDS_CUDA_C_LIBRARY_HPP_
