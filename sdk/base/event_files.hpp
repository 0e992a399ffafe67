// The names of uelu's event files for TensorBoard. The reporter `tensorboard` writes those files,
// and the host deletes them once their runs have gone.
#ifndef UELU_SDK_BASE_EVENT_FILES_HPP_
#define UELU_SDK_BASE_EVENT_FILES_HPP_

#include <absl/strings/str_cat.h>

#include <cmath>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "sdk/base/digest.hpp"

namespace uelu {

// The reporter's name, and its folder within a report's. Below that, each run has a folder such as
// EXPERIMENT/ACTIVATION/seed-1, which the functions here call `run`.
inline constexpr const char* kTensorBoard = "tensorboard";

inline constexpr std::string_view kEventFilePrefix = "events.out.tfevents.";

// A file's name ends with a hash of its run's path. So a copy that a user keeps in another folder
// is not mistaken for uelu's own file, and is not deleted.
inline std::string EventFileSuffix(const std::filesystem::path& run) {
  return absl::StrCat(".", Sha256Of(run.string()).substr(0, 8), ".uelu");
}

inline std::string EventFileName(const std::filesystem::path& run, double unix_seconds) {
  return absl::StrCat(kEventFilePrefix, std::llround(1000 * unix_seconds), EventFileSuffix(run));
}

// The event files that uelu has written for the run. Earlier releases gave them all one name.
inline std::vector<std::filesystem::path> OwnEventFiles(const std::filesystem::path& logdir,
                                                        const std::filesystem::path& run) {
  const std::string suffix = EventFileSuffix(run);
  std::vector<std::filesystem::path> files;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(logdir / run, ignored)) {
    const std::string name = entry.path().filename();
    if ((name.starts_with(kEventFilePrefix) && name.ends_with(suffix)) ||
        name == "events.out.tfevents.0.uelu")
      files.push_back(entry.path());
  }
  return files;
}

}  // namespace uelu

#endif  // UELU_SDK_BASE_EVENT_FILES_HPP_
