// Telling whether files have changed, without reading them.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_STAMP_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_STAMP_HPP_

#include <filesystem>
#include <string>
#include <vector>

namespace uelu::data {

struct Stamp {
  std::string digest;  // of each file's path, size and times, or of its absence
  // False if a file was written a moment ago. A file system's clock is coarse, so that file could
  // be written again and keep its times: what is learned from it must not be kept under `digest`.
  bool is_settled = true;
};

// A folder stands for all the files within it.
Stamp StampOf(const std::vector<std::filesystem::path>& paths);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_STAMP_HPP_
