// A folder's index: what its libraries declare, written down when they are built.
//
// Probing a library that links LibTorch takes most of a second, which every command would pay. An
// entry counts only for the release that wrote it, and while its library has the same size and time
// of modification, so a library that is added, rebuilt or damaged later is probed as usual.
#ifndef UELU_HOST_CATALOG_INDEX_HPP_
#define UELU_HOST_CATALOG_INDEX_HPP_

#include <absl/status/statusor.h>

#include <filesystem>
#include <vector>

#include "host/study/library.hpp"

namespace uelu::host {

// Probes the libraries, and writes the index of `folder`. It leaves out those that are broken.
absl::Status WriteIndex(const std::filesystem::path& folder,
                        const std::vector<std::filesystem::path>& files);

// What ProbeLibraries gives, but taken from their folders' indexes where it can be.
std::vector<absl::StatusOr<Library>> DescribeLibraries(
    const std::vector<std::filesystem::path>& files);

}  // namespace uelu::host

#endif  // UELU_HOST_CATALOG_INDEX_HPP_
