#include "sdk/formula/text/scanner.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <limits>

#include "sdk/base/status.hpp"
#include "sdk/base/unicode.hpp"

namespace uelu::formula {

std::size_t Scanner::Next() {
  while (at_ < text_.size() && (absl::ascii_isspace(text_[at_]) || text_[at_] == '#'))
    at_ = text_[at_] == '#' ? std::min(text_.find('\n', at_), text_.size()) : at_ + 1;
  return at_;
}

bool Scanner::StartsLine() {
  const std::size_t before = text_.substr(0, Next()).find_last_not_of(" \t");
  return before != std::string_view::npos && text_[before] == '\n';
}

bool Scanner::Adjoins() { return Next() > 0 && !absl::ascii_isspace(text_[at_ - 1]); }

bool Scanner::Take(std::string_view token) {
  if (!text_.substr(Next()).starts_with(token)) return false;
  at_ += token.size();
  return true;
}

std::string_view Scanner::PeekName() {
  std::size_t end = Next();
  if (absl::ascii_isdigit(Peek())) return "";
  while (end < text_.size() && (absl::ascii_isalnum(text_[end]) || text_[end] == '_')) ++end;
  return text_.substr(at_, end - at_);
}

std::string_view Scanner::TakeName() {
  const std::string_view name = PeekName();
  at_ += name.size();
  return name;
}

std::string Scanner::TakeDottedName() {
  std::string name(TakeName());
  for (Scanner ahead = *this; !name.empty() && ahead.Take(".") && !ahead.PeekName().empty();) {
    absl::StrAppend(&name, ".", ahead.TakeName());
    *this = ahead;
  }
  return name;
}

std::string_view Scanner::TakeAssignment() {
  const std::size_t start = Next();
  const std::string_view name = TakeName();
  if (!name.empty() && !Take("==") && Take("=")) return name;
  at_ = start;
  return "";
}

absl::StatusOr<double> Scanner::TakeNumber() {
  double value = 0;
  const auto [end, error] =
      std::from_chars(text_.data() + Next(), text_.data() + text_.size(), value);
  if (error == std::errc::invalid_argument) return Unexpected("a number");
  if (error != std::errc() || value > std::numeric_limits<float>::max()) {
    return Error(at_, "this number is out of float32's range");
  }
  at_ = end - text_.data();
  return value;
}

absl::Status Scanner::Error(std::size_t position, std::string_view cause) const {
  const std::string_view before = text_.substr(0, position);
  const std::size_t line_start = before.rfind('\n') + 1;
  std::string line(text_.substr(line_start, text_.find('\n', position) - line_start));
  std::ranges::replace_if(line, absl::ascii_iscntrl, ' ');
  const std::string line_number =
      line_start == 0 ? "" : absl::StrCat("line ", std::ranges::count(before, '\n') + 1, ", ");
  // A column is a character, so the later bytes of one in UTF-8 do not count.
  const std::size_t indent = std::ranges::count_if(
      before.substr(line_start), [](char byte) { return !IsContinuationByte(byte); });
  return Invalid(line_number, "column ", indent + 1, ": ", cause, "\n  ", line, "\n  ",
                 std::string(indent, ' '), "^");
}

absl::Status Scanner::Unexpected(std::string_view expected) {
  std::size_t end = Next();
  std::string found = "the formula ends";
  if (end < text_.size()) {
    const char32_t code = NextCodePoint(text_, end).value_or(U'\uFFFD');
    found = code > ' ' && code <= '~'
                ? absl::StrCat("found \"", text_.substr(at_, 1), "\"")
                : absl::StrFormat("found the character U+%04X (formulas are plain ASCII)",
                                  std::uint32_t{code});
  }
  return Error(at_, absl::StrCat("expected ", expected, ", but ", found));
}

}  // namespace uelu::formula
