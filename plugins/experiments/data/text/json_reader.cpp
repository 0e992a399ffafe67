#include "plugins/experiments/data/text/json_reader.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include "sdk/base/status.hpp"

namespace uelu::data {
namespace {

boost::json::parse_options PythonsJson() {
  boost::json::parse_options options;
  options.allow_infinity_and_nan = true;
  options.allow_invalid_utf8 = true;                         // The decoder has checked it.
  options.numbers = boost::json::number_precision::precise;  // A number may be part of the text.
  options.max_depth = 512;
  return options;
}

// Whether the text ends in an escape from \uD800 to \uDBFF, which another must follow.
bool EndsInLeadingSurrogate(std::string_view text) {
  const std::string_view escape = text.substr(text.size() - std::min<std::size_t>(text.size(), 6));
  return escape.size() == 6 && absl::StartsWithIgnoreCase(escape, "\\ud") &&
         absl::StrContains("89abAB", escape[3]);
}

// `read` and `next` are the block's text before and after the fault.
std::string CauseOf(const boost::system::error_code& error, std::string_view read,
                    std::string_view next) {
  using Error = boost::json::error;
  if (error == Error::illegal_leading_surrogate || error == Error::illegal_trailing_surrogate ||
      error == Error::expected_utf16_escape ||
      (error == Error::syntax && EndsInLeadingSurrogate(read))) {
    return "a \\u escape is half of a character (a lone surrogate), as when a text is cut within "
           "an emoji; delete it";
  }
  if (error == Error::incomplete) return "the file ends within this value; it may be truncated";
  if (error != Error::syntax || next.empty()) return error.message();
  if (absl::ascii_iscntrl(next.front()))
    return "a line ends within a string, or a string holds a control character that is not escaped";
  return absl::ascii_isgraph(next.front()) ? absl::StrCat("unexpected ", next.substr(0, 1))
                                           : error.message();
}

}  // namespace

JsonReader::JsonReader(const Contents& contents)
    : path_(contents.path()),
      text_(contents.Read()),
      buffer_(1 << 16),
      parser_({}, PythonsJson()) {}

char JsonReader::Peek() {
  constexpr std::string_view kMark = "\uFEFF";  // Files that were joined by cat keep theirs.
  for (std::string_view block = text_.Peek(); !block.empty(); block = text_.Peek()) {
    if (!absl::ascii_isspace(block.front()) && !block.starts_with(kMark)) return block.front();
    text_.Skip(block.starts_with(kMark) ? kMark.size() : 1);
  }
  return '\0';
}

absl::StatusOr<const boost::json::value*> JsonReader::Read() {
  value_.reset();
  parser_.reset();
  // The memory resource is made anew for each value. After a mere release(), it would go on
  // doubling its block size with each record that outgrows the buffer.
  parser_.reset(&memory_.emplace(buffer_.data(), buffer_.size()));
  Peek();
  const std::int64_t first_line = text_.line();
  boost::system::error_code error;
  std::string_view block;
  std::size_t read = 0;
  while (!parser_.done() && !error) {
    block = text_.Peek();
    if (!block.empty()) {
      read = parser_.write_some(block, error);
      text_.Skip(read);
    } else {
      UELU_RETURN_IF_ERROR(text_.status());
      read = 0;
      parser_.finish(error);
    }
  }
  if (!error) return &value_.emplace(parser_.release());
  return Invalid(path_, ":", error == boost::json::error::incomplete ? first_line : text_.line(),
                 ": invalid JSON: ", CauseOf(error, block.substr(0, read), block.substr(read)));
}

absl::StatusOr<bool> JsonReader::ForEachElement(const Step& step) {
  return ForEachUntil(']', step);
}

absl::StatusOr<bool> JsonReader::ForEachMember(const MemberStep& step) {
  return ForEachUntil('}', [&]() -> absl::StatusOr<bool> {
    if (Peek() != '"') return Unexpected("a key in double quotes");
    UELU_ASSIGN_OR_RETURN(const boost::json::value* value, Read());
    const std::string key(value->get_string());
    if (Peek() != ':') return Unexpected("a colon");
    text_.Skip(1);
    Peek();
    return step(key);
  });
}

absl::StatusOr<bool> JsonReader::ForEachUntil(char close, const Step& step) {
  text_.Skip(1);
  for (bool first = true; Peek() != close; first = false) {
    if (!first && !text_.Take(','))
      return Unexpected(absl::StrCat("a comma or ", std::string{close}));
    Peek();
    UELU_ASSIGN_OR_RETURN(const bool more, step());
    if (!more) return false;
  }
  text_.Skip(1);
  return true;
}

absl::Status JsonReader::Skip() {
  const auto read = [this](const auto&...) -> absl::StatusOr<bool> {
    UELU_RETURN_IF_ERROR(Read().status());
    return true;
  };
  if (Peek() == '[') return ForEachElement(read).status();
  return Peek() == '{' ? ForEachMember(read).status() : Read().status();
}

absl::Status JsonReader::ExpectEnd() {
  return Peek() == '\0' ? text_.status() : Unexpected("the end of the file");
}

absl::Status JsonReader::Unexpected(std::string_view expected) {
  const bool ended = Peek() == '\0';
  UELU_RETURN_IF_ERROR(text_.status());
  return Invalid(path_, ":", text_.line(), ": invalid JSON: expected ", expected,
                 ended ? ", but the file ends; it may be truncated" : "");
}

}  // namespace uelu::data
