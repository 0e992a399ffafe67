// Reading files, and writing them so that a crash leaves the old one or the new one, whole.
#ifndef UELU_SDK_BASE_FILES_HPP_
#define UELU_SDK_BASE_FILES_HPP_

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <cstddef>
#include <filesystem>
#include <limits>
#include <span>
#include <string>
#include <string_view>

namespace uelu {

// False, too, if the path cannot be looked at.
bool Exists(const std::filesystem::path& path);

// NotFound if there is no such file; InvalidArgument if it cannot be read or exceeds `max_bytes`.
absl::StatusOr<std::string> ReadFile(
    const std::filesystem::path& path,
    std::size_t max_bytes = std::numeric_limits<std::size_t>::max());

absl::Status MakeFolder(const std::filesystem::path& path);

// Writes a temporary file beside `path`, syncs it and renames it. Makes the folder if need be.
absl::Status WriteFile(const std::filesystem::path& path, std::string_view content);
// As WriteFile, for the concatenation of `parts`. It makes no folder, so that a run cannot recreate
// a folder that was moved away.
absl::Status WriteFileInParts(const std::filesystem::path& path,
                              std::span<const std::string_view> parts);

// A name beside `path`, unique to this call, for a file that CommitFile will put in its place.
std::filesystem::path TemporaryBeside(const std::filesystem::path& path);
// Syncs `temporary` and renames it to `path`. On failure it deletes `temporary`.
absl::Status CommitFile(const std::filesystem::path& temporary, const std::filesystem::path& path);

// Deletes the temporaries that killed writers left in `folder`. Nobody may be writing there.
void RemoveTemporaries(const std::filesystem::path& folder);

// A new, empty folder under TMPDIR, for the caller to remove.
absl::StatusOr<std::filesystem::path> MakeTemporaryFolder(std::string_view purpose);

}  // namespace uelu

#endif  // UELU_SDK_BASE_FILES_HPP_
