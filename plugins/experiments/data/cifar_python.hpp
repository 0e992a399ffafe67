// CIFAR-100's Python version, which torchvision keeps: pickles, read without running them.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_CIFAR_PYTHON_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_CIFAR_PYTHON_HPP_

#include <absl/status/statusor.h>

#include <filesystem>
#include <string>

namespace uelu::data {

struct PickledSplit {
  std::string records;  // as in the binary version
  bool official;
};

// `path` is the folder's "train" or "test". Messages name it.
absl::StatusOr<PickledSplit> ReadPickledSplit(const std::filesystem::path& path);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_CIFAR_PYTHON_HPP_
