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

// Such as .DS_Store, or what macOS adds to an archive.
bool IsHidden(const std::filesystem::path& path);

// Stops at the end of that many stories, unless it is 0: TinyStories' text is 2 GB, of which the
// study needs a fortieth. The caller adds the file's name to a message.
absl::StatusOr<Contents> ReadContents(const std::filesystem::path& path, std::int64_t stories);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_CONTENTS_HPP_
