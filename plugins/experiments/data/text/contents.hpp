// The bytes of a corpus's file, which may be compressed or the only one in an archive.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_CONTENTS_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_CONTENTS_HPP_

#include <absl/status/statusor.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace uelu::data {

inline constexpr std::string_view kEndOfStory = "<|endoftext|>";

struct Contents {
  std::filesystem::path name;  // as it would be if unpacked
  std::string bytes;
};

// Whether the path is hidden, as .DS_Store is, or is within the __MACOSX folder of an archive.
bool IsHidden(const std::filesystem::path& path);

// Reads only the first `stories` stories, or all if that is 0: TinyStories' text is 2 GB, of which
// the study needs a fortieth. Error messages do not name the file, so the caller must.
absl::StatusOr<Contents> ReadContents(const std::filesystem::path& path, std::int64_t stories);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_CONTENTS_HPP_
