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
  std::vector<std::filesystem::path> running;  // every run in progress, also relative to the root
  bool any_of_code = false;  // whether one is a change of code, which may be harmless
};

// An InvalidArgument error that lists each difference, and says what the user can do.
absl::Status Refusal(const std::filesystem::path& root, const Conflicts& conflicts);

// Moves the conflicting folders into a new folder under archive/. InvalidArgument if one of their
// runs is in progress. Their experiments' records are copied there first, so that if the host is
// killed part-way, `merge` can bring back whatever was moved.
absl::Status Archive(const std::filesystem::path& root, const Conflicts& conflicts);

}  // namespace uelu::host

#endif  // UELU_HOST_STORE_CONFLICTS_HPP_
