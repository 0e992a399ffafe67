// CIFAR-100 in its binary layout, as a folder or an archive.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_CIFAR_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_CIFAR_HPP_

#include <filesystem>
#include <string>

#include "plugins/experiments/data/catalog.hpp"
#include "plugins/experiments/data/images.hpp"

namespace uelu::data {

// Uses train.bin and test.bin of the archive's folder. What is missing comes from the archive, or
// from the Python version if that spares a download.
absl::StatusOr<ImageData> LoadCifar(const RemoteFile& archive, const Request& request,
                                    const Host& host);

struct PickledSplit {
  std::string records;  // as in the binary version
  bool official;
};

// `path` is the folder's "train" or "test". Messages name it.
absl::StatusOr<PickledSplit> ReadPickledSplit(const std::filesystem::path& path);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_CIFAR_HPP_
