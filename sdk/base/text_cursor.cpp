#include "sdk/base/text_cursor.hpp"

#include "sdk/base/unicode.hpp"

namespace uelu {

std::string_view TextCursor::TakeBlock() {
  const std::string_view block = Peek();
  Skip(block.size());
  return block;
}

bool TextCursor::Take(char character) {
  if (!Peek().starts_with(character)) return false;
  Skip(1);
  return true;
}

void TextCursor::Skip(std::size_t bytes) {
  while (bytes > 0 && !Peek().empty()) {
    const std::string_view skipped = block_.substr(0, bytes);
    line_ += CountLineEnds(skipped);
    offset_ += skipped.size();
    block_.remove_prefix(skipped.size());
    bytes -= skipped.size();
  }
}

void TextCursor::Refill() {
  const absl::StatusOr<std::string_view> block = source_();
  status_ = block.status();
  block_ = block.value_or("");
  if (block_.empty()) source_ = nullptr;
}

}  // namespace uelu
