#include "plugins/experiments/data/text/joiner.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

namespace uelu::data {

bool IsBlank(std::string_view text) { return absl::StripLeadingAsciiWhitespace(text).empty(); }

constexpr std::size_t kLongestHeading = 4096;

// Whether the first line that is not blank is a heading such as " = Title = ".
static bool OpensAsWikiText(std::string_view text) {
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    if (IsBlank(line)) continue;
    return line.starts_with(" = ") && line.size() < kLongestHeading &&
           absl::StripTrailingAsciiWhitespace(line).ends_with(" =");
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
  AddPart(piece);
  EndPiece();
}

void Joiner::AddPart(std::string_view part) {
  if (layout_ == Layout::kDocuments) return AddToDocument(part);
  held_ += part;
  if (layout_ == Layout::kByContent) {
    if (!IsBlank(part) && absl::StripLeadingAsciiWhitespace(held_).size() > kLongestHeading)
      ChooseLayout();
  } else if (absl::StrContains(part, '\n')) {
    const std::size_t end = held_.rfind('\n');
    AddWikiTextLines(std::string_view(held_).substr(0, end));
    held_.erase(0, end + 1);
  }
}

void Joiner::EndPiece() {
  if (layout_ == Layout::kByContent && !IsBlank(held_)) ChooseLayout();
  if (layout_ == Layout::kWikiText) {
    AddWikiTextLines(held_);
  } else {
    AddToDocument(held_);
  }
  held_.clear();
  in_document_ = false;
}

bool Joiner::SinkWantsMore() {
  stopped_ = stopped_ || !sink_("");
  return !stopped_;
}

void Joiner::ChooseLayout() {
  const std::string blank_opening = std::exchange(blank_opening_, {});
  if (OpensAsWikiText(held_)) {
    layout_ = Layout::kWikiText;
    pieces_ = 0;
    size_ = 0;
    document_starts_.clear();
  } else {
    layout_ = Layout::kDocuments;
    stopped_ = stopped_ || !sink_(blank_opening);
    AddToDocument(std::exchange(held_, {}));
  }
}

void Joiner::AddToDocument(std::string_view part) {
  if (full()) return;
  if (!std::exchange(in_document_, true) && pieces_++ > 0) {
    Write("\n\n");
    document_starts_.push_back(size_);
  }
  if (!part.empty()) Write(part);
}

void Joiner::AddWikiTextLines(std::string_view lines) {
  for (const std::string_view line : absl::StrSplit(lines, '\n')) {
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
