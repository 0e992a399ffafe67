// Copying the runs of other output folders into one.
#ifndef UELU_HOST_STORE_MERGE_HPP_
#define UELU_HOST_STORE_MERGE_HPP_

#include <absl/status/statusor.h>

#include <filesystem>
#include <vector>

#include "host/store/experiment_folder.hpp"

namespace uelu::host {

struct MergeCounts {
  std::size_t copied = 0;
  std::size_t kept = 0;  // runs that were there already
};

// What this installation has of the experiment plugin with a given name.
struct InstalledPlugin {
  std::vector<Setting> settings{};  // their defaults stand for those that a folder did not record
  bool is_shipped = false;
};
using PluginFinder = std::function<InstalledPlugin(const std::string& name)>;

// Copies into `root` each run of `sources` that has begun. A run that `root` already has is kept,
// unless it is unfinished and the other is finished; it is then archived and replaced. Each run is
// copied atomically.
//
// If any runs are not comparable, or a run to be copied or replaced is in progress, it changes
// nothing and returns InvalidArgument.
absl::StatusOr<MergeCounts> MergeFolders(const std::vector<std::filesystem::path>& sources,
                                         const std::filesystem::path& root,
                                         const PluginFinder& find_plugin,
                                         const Assurances& assurances);

}  // namespace uelu::host

#endif  // UELU_HOST_STORE_MERGE_HPP_
