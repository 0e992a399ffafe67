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

void Joiner::Add(std::string_view piece) {
  if (layout_ == Layout::kByContent && !IsBlank(piece)) {
    if (OpensAsWikiText(piece)) {
      *this = Joiner(Layout::kWikiText, limit_);
    } else {
      layout_ = Layout::kDocuments;
    }
  }
  if (layout_ != Layout::kWikiText) {
    if (full()) return;
    if (pieces_++ > 0) {
      text_ += "\n\n";
      document_starts_.push_back(text_.size());
    }
    text_ += piece;
    return;
  }
  for (const std::string_view line : absl::StrSplit(piece, '\n')) {
    if (IsBlank(line)) continue;
    if (pieces_++ > 0) {
      text_ += '\n';
      const bool is_title = OpensAsWikiText(line) && !line.starts_with(" = = ");
      if (is_title) document_starts_.push_back(text_.size());
    }
    text_.append(line) += '\n';
  }
}

void Joiner::AddWhole(std::string document) {
  if (pieces_ > 0 || layout_ == Layout::kWikiText || OpensAsWikiText(document)) {
    return Add(document);
  }
  pieces_ = 1;
  text_ = std::move(document);
}

}  // namespace uelu::data
