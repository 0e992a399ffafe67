// Runs in an output folder that are not comparable with a plan's.
#ifndef UELU_HOST_STORE_CONFLICTS_HPP_
#define UELU_HOST_STORE_CONFLICTS_HPP_

#include <absl/status/status.h>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace uelu::host {

struct Conflicts {
  // From each folder whose runs conflict, relative to the root, to how they differ.
  std::map<std::filesystem::path, std::string> folders;
  std::vector<std::filesystem::path> running;  // every run that a host has now, likewise relative
  bool any_of_code = false;  // one is a change of code, which the user may know to be harmless
};

// InvalidArgument, with each difference and the ways out.
absl::Status Refusal(const std::filesystem::path& root, const Conflicts& conflicts);

// Moves the folders into a new one under archive/, unless one of their runs is going on. Their
// experiments' records are copied there first, so that `merge` can bring back whatever was moved
// before a kill.
absl::Status Archive(const std::filesystem::path& root, const Conflicts& conflicts);

}  // namespace uelu::host

#endif  // UELU_HOST_STORE_CONFLICTS_HPP_
