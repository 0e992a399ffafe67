// Decoding text files, in the encodings that editors save them in.
#ifndef UELU_SDK_BASE_UNICODE_HPP_
#define UELU_SDK_BASE_UNICODE_HPP_

#include <absl/status/statusor.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace uelu {

// What to do with bytes that are not valid in the file's encoding. kReplace gives U+FFFD.
enum class InvalidBytes { kRefuse, kReplace };

// Converts to UTF-8 with LF line ends, from the encoding that a byte-order mark names, or else from
// UTF-8. A zero byte is always an error. Errors are InvalidArgument, and start "name:line:".
class TextDecoder {
 public:
  explicit TextDecoder(std::string name, InvalidBytes invalid = InvalidBytes::kRefuse);
  ~TextDecoder();

  // Takes a file's next bytes, which may end anywhere, and appends whole characters to `text`.
  // After an error, `text` has what came before the fault.
  absl::Status Decode(std::string_view bytes, bool last, std::string& text);

 private:
  struct Conversion;

  absl::Status Convert(std::string_view bytes, bool last, std::string& text);
  void Append(std::string_view converted, std::string& text);

  std::string name_;
  InvalidBytes invalid_;
  std::string opening_;  // held back until it is long enough to show a byte-order mark
  std::unique_ptr<Conversion> conversion_;
  bool holds_cr_ = false;  // until the next character shows whether it is part of a CRLF
  std::int64_t line_ = 1;
};

// Decodes a whole file, as TextDecoder does.
absl::StatusOr<std::string> DecodeText(std::string_view bytes, std::string_view name,
                                       InvalidBytes invalid = InvalidBytes::kRefuse);

// A key for comparing names (NFKC with case folding). Texts that differ only in letter case, in
// character width or in how accents are stored have the same key.
std::string FoldedSpelling(std::string_view text);

std::int64_t CountLineEnds(std::string_view text);

// Whether a byte of UTF-8 continues a character, and does not start one.
inline bool IsContinuationByte(char byte) { return (byte & 0xC0) == 0x80; }

// Decodes the code point at `position`, and moves past it. Empty, with no move, if it is invalid.
std::optional<char32_t> NextCodePoint(std::string_view text, std::size_t& position);

void AppendCodePoint(char32_t code_point, std::string& text);

}  // namespace uelu

#endif  // UELU_SDK_BASE_UNICODE_HPP_
