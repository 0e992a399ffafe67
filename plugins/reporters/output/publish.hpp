// Writing a reporter's files, and deleting those that are left over from its previous report.
#ifndef UELU_PLUGINS_REPORTERS_OUTPUT_PUBLISH_HPP_
#define UELU_PLUGINS_REPORTERS_OUTPUT_PUBLISH_HPP_

#include <absl/status/status.h>

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <string_view>

namespace uelu::reporters {

// Contents, by their paths within the output folder.
using Files = std::map<std::string, std::string>;

// The paths that the reporter's last report wrote in `folder`.
std::set<std::string> Published(const std::filesystem::path& folder, std::string_view reporter);

// Writes each file atomically, and deletes the last report's files that are in neither `files` nor
// `keep`. The host allows one call at a time for a folder. The next call cleans up after a kill.
absl::Status Publish(const std::filesystem::path& folder, std::string_view reporter,
                     const Files& files, const std::set<std::string>& keep = {});

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_OUTPUT_PUBLISH_HPP_
