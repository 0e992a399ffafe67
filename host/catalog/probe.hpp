// Loading a library in a child process to learn what it declares, so that a crash does no harm.
#ifndef UELU_HOST_CATALOG_PROBE_HPP_
#define UELU_HOST_CATALOG_PROBE_HPP_

#include <absl/status/statusor.h>

#include <filesystem>
#include <vector>

#include "host/study/library.hpp"

namespace uelu::host {

// What each library declares, with the names, settings and formulas checked. One that cannot be
// used is InvalidArgument, and the message starts with the file.
std::vector<absl::StatusOr<Library>> ProbeLibraries(
    const std::vector<std::filesystem::path>& files);

}  // namespace uelu::host

#endif  // UELU_HOST_CATALOG_PROBE_HPP_
