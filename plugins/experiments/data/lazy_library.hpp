// Code that needs a large dependency is in a library of its own, which is opened on first use.
// Loading the dependency would otherwise slow the start of every run.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_LAZY_LIBRARY_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_LAZY_LIBRARY_HPP_

#include <dlfcn.h>

#include <stdexcept>

namespace uelu::data {

// Loads one of uelu's own libraries, and returns its `extern "C"` object of that name. The library
// is never unloaded. Throws if either is missing.
template <typename Exported>
const Exported& ExportOf(const char* library, const char* name) {
  void* handle = dlopen(library, RTLD_NOW);
  const void* exported = handle == nullptr ? nullptr : dlsym(handle, name);
  if (exported == nullptr) throw std::runtime_error(dlerror());
  return *static_cast<const Exported*>(exported);
}

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_LAZY_LIBRARY_HPP_
