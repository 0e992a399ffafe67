#include "plugins/experiments/data/text/contents.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "plugins/experiments/data/text/joiner.hpp"
#include "sdk/archive/reader.hpp"
#include "sdk/base/status.hpp"

namespace uelu::data {
namespace {

namespace fs = std::filesystem;

class StoryCounter {
 public:
  explicit StoryCounter(std::int64_t wanted) : wanted_(wanted) {}

  // Where the last story that is wanted ends, once `text` has grown that far.
  std::optional<std::size_t> FindEnd(std::string_view text) {
    while (wanted_ > 0) {
      const std::size_t end = text.find('\n', searched_);
      searched_ = end == std::string_view::npos ? text.size() : end + 1;
      if (end == std::string_view::npos) break;
      const std::string_view line = text.substr(line_start_, end - line_start_);
      line_start_ = searched_;
      if (absl::StripAsciiWhitespace(line) != kEndOfStory) {
        in_story_ = in_story_ || (!IsBlank(line) && !absl::StrContains(line, kEndOfStory));
      } else if (std::exchange(in_story_, false) && --wanted_ == 0) {
        return line_start_;
      }
    }
    return std::nullopt;
  }

 private:
  std::int64_t wanted_;
  std::size_t line_start_ = 0;
  std::size_t searched_ = 0;
  bool in_story_ = false;
};

absl::StatusOr<std::optional<std::string>> NextVisible(ArchiveReader& archive) {
  while (true) {
    UELU_ASSIGN_OR_RETURN(std::optional<std::string> name, archive.Next());
    if (!name || !IsHidden(*name)) return name;
  }
}

fs::path WithoutCompression(const fs::path& path) {
  constexpr std::array kSuffixes = {".gz", ".bz2", ".xz", ".zst", ".zstd"};
  return std::ranges::count(kSuffixes, absl::AsciiStrToLower(path.extension().string())) > 0
             ? path.stem()
             : path;
}

}  // namespace

bool IsHidden(const fs::path& path) {
  return std::ranges::any_of(path, [](const fs::path& part) {
    return (part.string().starts_with('.') && part != "." && part != "..") || part == "__MACOSX";
  });
}

absl::StatusOr<Contents> ReadContents(const fs::path& path, std::int64_t stories) {
  UELU_ASSIGN_OR_RETURN(auto archive, ArchiveReader::Open(path, ArchiveReader::Format::kAny));
  UELU_ASSIGN_OR_RETURN(const std::optional<std::string> entry, NextVisible(archive));
  if (!entry) return Contents{path, ""};
  Contents contents{entry->empty() ? WithoutCompression(path) : fs::path(*entry), ""};
  std::error_code error;
  if (const std::uintmax_t size = fs::file_size(path, error); !error && stories == 0)
    contents.bytes.reserve(size);

  StoryCounter counter(stories);
  std::string block(1 << 16, '\0');
  for (std::size_t count = block.size(); count == block.size();) {
    UELU_ASSIGN_OR_RETURN(count, archive.Read(block));
    contents.bytes.append(block, 0, count);
    if (const std::optional<std::size_t> end = counter.FindEnd(contents.bytes)) {
      contents.bytes.resize(*end);
      break;
    }
  }
  if (entry->empty()) return contents;
  UELU_ASSIGN_OR_RETURN(const std::optional<std::string> another, NextVisible(archive));
  if (!another) return contents;
  return Invalid("it holds both ", *entry, " and ", *another,
                 "; unpack it, and give one file or a folder");
}

}  // namespace uelu::data
