#include "plugins/experiments/data/text/plain.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>
#include <string>
#include <utility>

#include "sdk/base/status.hpp"

namespace uelu::data {
namespace {

constexpr std::string_view kEndOfStory = "<|endoftext|>";

bool HasSeparatorLine(std::string_view lines) {
  for (std::size_t at = lines.find(kEndOfStory); at != lines.npos;) {
    const std::size_t start = lines.rfind('\n', at) + 1;
    const std::size_t end = lines.find('\n', at);
    if (absl::StripAsciiWhitespace(lines.substr(start, end - start)) == kEndOfStory) return true;
    at = lines.find(kEndOfStory, end);
  }
  return false;
}

absl::StatusOr<bool> AnyLineIsSeparator(TextCursor text) {
  std::string lines;  // the last block's unfinished line, and then this block
  while (!text.Peek().empty()) {
    lines += text.TakeBlock();
    const std::size_t unfinished = lines.rfind('\n') + 1;
    if (HasSeparatorLine(std::string_view(lines).substr(0, unfinished))) return true;
    // Of a long line, it is enough to remember that it is not a separator.
    const std::string_view line =
        absl::StripLeadingAsciiWhitespace(std::string_view(lines).substr(unfinished));
    const bool too_long = absl::StripTrailingAsciiWhitespace(line).size() > kEndOfStory.size();
    lines = too_long ? "..." : std::string(line.substr(0, kEndOfStory.size() + 1));
  }
  UELU_RETURN_IF_ERROR(text.status());
  return HasSeparatorLine(lines);
}

absl::StatusOr<bool> MentionsSeparator(TextCursor text) {
  std::string recent;
  while (!text.Peek().empty()) {
    recent += text.TakeBlock();
    if (absl::StrContains(recent, kEndOfStory)) return true;
    recent.erase(0, recent.size() - std::min(recent.size(), kEndOfStory.size()));
  }
  UELU_RETURN_IF_ERROR(text.status());
  return false;
}

// Adds stories that come in parts, without the whitespace around them. A blank one is left out.
class StoryTrimmer {
 public:
  explicit StoryTrimmer(Joiner& joiner) : joiner_(joiner) {}

  void AddPart(std::string_view part) {
    if (!begun_) part = absl::StripLeadingAsciiWhitespace(part);
    if (const std::string_view words = absl::StripTrailingAsciiWhitespace(part); !words.empty()) {
      joiner_.AddPart(std::exchange(whitespace_, {}));
      joiner_.AddPart(words);
      part.remove_prefix(words.size());
      begun_ = true;
    }
    whitespace_ += part;
  }

  void EndStory() {
    if (std::exchange(begun_, false)) joiner_.EndPiece();
    whitespace_.clear();
  }

 private:
  Joiner& joiner_;
  bool begun_ = false;
  std::string whitespace_;  // held back until more of the story follows
};

absl::Status AddStories(TextCursor text, Joiner& joiner) {
  StoryTrimmer stories(joiner);
  std::string pending;
  while (!text.Peek().empty()) {
    pending += text.TakeBlock();
    std::string_view rest = pending;
    for (std::size_t end = rest.find(kEndOfStory); end != rest.npos; end = rest.find(kEndOfStory)) {
      stories.AddPart(rest.substr(0, end));
      stories.EndStory();
      if (joiner.full()) return absl::OkStatus();
      rest.remove_prefix(end + kEndOfStory.size());
    }
    // The block may end within a separator.
    const std::size_t tail = rest.size() - std::min(rest.size(), kEndOfStory.size());
    const std::size_t certain = std::min(rest.find(kEndOfStory.front(), tail), rest.size());
    stories.AddPart(rest.substr(0, certain));
    pending = std::string(rest.substr(certain));
  }
  stories.AddPart(pending);
  stories.EndStory();
  return text.status();
}

}  // namespace

absl::Status AddPlainText(const Contents& contents, bool of_stories, Joiner& joiner) {
  UELU_ASSIGN_OR_RETURN(const bool separated, of_stories ? MentionsSeparator(contents.Read())
                                                         : AnyLineIsSeparator(contents.Read()));
  if (separated) return AddStories(contents.Read(), joiner);
  TextCursor text = contents.Read();
  while (!text.Peek().empty()) joiner.AddPart(text.TakeBlock());
  joiner.EndPiece();
  return text.status();
}

}  // namespace uelu::data
