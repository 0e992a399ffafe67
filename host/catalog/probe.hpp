// Loading a library in a child process to learn what it declares, so that a crash does no harm.
#ifndef UELU_HOST_CATALOG_PROBE_HPP_
#define UELU_HOST_CATALOG_PROBE_HPP_

#include <absl/status/statusor.h>

#include <filesystem>
#include <vector>

#include "host/study/library.hpp"

namespace uelu::host {

// What it declares, with the names, settings and formulas checked. A library that cannot be used
// is InvalidArgument, and the message starts with the file.
absl::StatusOr<Library> ProbeLibrary(const std::filesystem::path& file);

// The same for each file, several at a time.
std::vector<absl::StatusOr<Library>> ProbeLibraries(
    const std::vector<std::filesystem::path>& files);

}  // namespace uelu::host

#endif  // UELU_HOST_CATALOG_PROBE_HPP_
