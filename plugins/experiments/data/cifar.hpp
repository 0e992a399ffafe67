// Loading CIFAR-100 from its binary or its Python version, each as a folder or an archive.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_CIFAR_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_CIFAR_HPP_

#include <filesystem>
#include <string>

#include "plugins/experiments/data/catalog.hpp"
#include "plugins/experiments/data/images.hpp"

namespace uelu::data {

// Reads train.bin and test.bin from the data folder. A missing one comes from the archive if that
// is there, or else from the Python version, or else from a download.
absl::StatusOr<ImageData> LoadCifar(const RemoteFile& archive, const Request& request,
                                    const Host& host);

struct PickledSplit {
  std::string records;  // as in the binary version
  bool official;
};

// Reads the file `name`, "train" or "test", of the Python version's folder or archive. Error
// messages name it.
absl::StatusOr<PickledSplit> ReadPickledSplit(const std::filesystem::path& source,
                                              const std::string& name);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_CIFAR_HPP_
