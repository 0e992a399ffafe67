// Downloading a dataset's official file into the data folder. It appears only once it is complete.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_DOWNLOAD_DOWNLOAD_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_DOWNLOAD_DOWNLOAD_HPP_

#include <absl/status/statusor.h>

#include <chrono>
#include <filesystem>
#include <string_view>
#include <uelu/host.hpp>
#include <uelu/request.hpp>

#include "plugins/experiments/data/catalog.hpp"

namespace uelu::data {

std::filesystem::path PlaceOf(const RemoteFile& file, const Request& request);

// Whether anything is at `path`. A path that cannot be examined counts as present, so that reading
// it then reports the cause.
bool IsPresent(const std::filesystem::path& path);

// Whether `path` has the official size and checksum.
bool IsOfficial(const std::filesystem::path& path, const RemoteFile& file);

using Sleep = void (*)(std::chrono::milliseconds);
void SleepFor(std::chrono::milliseconds time);

// Returns the file's path, after downloading it if it is missing. An existing file is not checked.
// A failure is NotFound, and its message gives the URL, the path and then `other_ways`.
absl::StatusOr<std::filesystem::path> Obtain(const RemoteFile& file, const Request& request,
                                             const Host& host, std::string_view other_ways = "",
                                             Sleep sleep = SleepFor);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_DOWNLOAD_DOWNLOAD_HPP_
