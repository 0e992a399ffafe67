// The files that a finished run keeps, such as its weights.
#ifndef UELU_HOST_STORE_KEPT_FILES_HPP_
#define UELU_HOST_STORE_KEPT_FILES_HPP_

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "host/store/record.hpp"

namespace uelu::host {

// The files and folders that the plugin has written in a run's folder.
std::vector<std::filesystem::path> PluginsFiles(const std::filesystem::path& run_dir);

// The sizes of the plugin's plain files, but for its checkpoints.
std::map<std::string, std::int64_t> KeptFiles(const std::filesystem::path& run_dir);

// Such as "best.safetensors is missing". Empty if they are as the run left them.
std::string FaultOfKeptFiles(const std::filesystem::path& run_dir, const RunRecord& record);

}  // namespace uelu::host

#endif  // UELU_HOST_STORE_KEPT_FILES_HPP_
