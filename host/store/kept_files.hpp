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

// All in a run's folder that is not the host's, folders too.
std::vector<std::filesystem::path> PluginsFiles(const std::filesystem::path& run_dir);

// The plain files among those that outlast the run, with their sizes.
std::map<std::string, std::int64_t> KeptFiles(const std::filesystem::path& run_dir);

// Such as "best.safetensors is missing". Empty if they are as the run left them.
std::string FaultOfKeptFiles(const std::filesystem::path& run_dir, const RunRecord& record);

}  // namespace uelu::host

#endif  // UELU_HOST_STORE_KEPT_FILES_HPP_
