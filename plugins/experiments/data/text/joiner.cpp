#include "plugins/experiments/data/text/joiner.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

namespace uelu::data {

bool IsBlank(std::string_view text) { return absl::StripLeadingAsciiWhitespace(text).empty(); }

// Whether the first line that is not blank is a heading such as " = Title = ".
static bool OpensAsWikiText(std::string_view text) {
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    if (IsBlank(line)) continue;
    return line.starts_with(" = ") && absl::StripTrailingAsciiWhitespace(line).ends_with(" =");
  }
  return false;
}

void Joiner::Write(std::string_view text) {
  size_ += text.size();
  if (layout_ == Layout::kByContent) {
    blank_opening_ += text;
  } else if (!stopped_) {
    stopped_ = !sink_(text);
  }
}

void Joiner::Add(std::string_view piece) {
  if (layout_ == Layout::kByContent && !IsBlank(piece)) {
    if (OpensAsWikiText(piece)) {
      *this = Joiner(Layout::kWikiText, limit_, std::move(sink_));
    } else {
      layout_ = Layout::kDocuments;
      stopped_ = !sink_(std::exchange(blank_opening_, {}));
    }
  }
  if (layout_ != Layout::kWikiText) {
    if (full()) return;
    if (pieces_++ > 0) {
      Write("\n\n");
      document_starts_.push_back(size_);
    }
    return Write(piece);
  }
  for (const std::string_view line : absl::StrSplit(piece, '\n')) {
    if (IsBlank(line)) continue;
    if (pieces_++ > 0) {
      Write("\n");
      const bool is_title = OpensAsWikiText(line) && !line.starts_with(" = = ");
      if (is_title) document_starts_.push_back(size_);
    }
    Write(line);
    Write("\n");
  }
}

}  // namespace uelu::data
