// Reading a text that comes a block at a time.
#ifndef UELU_SDK_BASE_TEXT_CURSOR_HPP_
#define UELU_SDK_BASE_TEXT_CURSOR_HPP_

#include <absl/status/statusor.h>

#include <cstdint>
#include <functional>
#include <string_view>
#include <utility>

namespace uelu {

// If the source fails, the text simply seems to end. So check status() on reaching the end.
class TextCursor {
 public:
  // Returns the next block, which is valid until the next call. Empty at the end.
  using Source = std::function<absl::StatusOr<std::string_view>()>;

  explicit TextCursor(Source source) : source_(std::move(source)) {}
  // For a text that is in memory, and starts on that line of its file.
  explicit TextCursor(std::string_view text, std::int64_t line = 1) : block_(text), line_(line) {}

  // What is left of the block, or else the next block. Empty at the end.
  std::string_view Peek() {
    if (block_.empty() && source_) Refill();
    return block_;
  }
  // Moves past what Peek would return, and returns it.
  std::string_view TakeBlock();
  // Moves past `character`, if it comes next.
  bool Take(char character);
  void Skip(std::size_t bytes);

  std::int64_t line() const { return line_; }
  std::size_t offset() const { return offset_; }
  const absl::Status& status() const { return status_; }

 private:
  void Refill();

  Source source_;
  std::string_view block_;
  std::int64_t line_ = 1;
  std::size_t offset_ = 0;
  absl::Status status_;
};

}  // namespace uelu

#endif  // UELU_SDK_BASE_TEXT_CURSOR_HPP_
