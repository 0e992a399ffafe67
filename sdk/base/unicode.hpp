// Decoding text files, in the encodings that editors save them in.
#ifndef UELU_SDK_BASE_UNICODE_HPP_
#define UELU_SDK_BASE_UNICODE_HPP_

#include <absl/status/statusor.h>

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace uelu {

// What to do with bytes that are not valid in the file's encoding. kReplace gives U+FFFD.
enum class InvalidBytes { kRefuse, kReplace };

// Converts to UTF-8 with LF line ends, from the encoding that a byte-order mark names, or else from
// UTF-8. A zero byte is always an error. Errors are InvalidArgument, and start "name:line:".
absl::StatusOr<std::string> DecodeText(std::string_view bytes, std::string_view name,
                                       InvalidBytes invalid = InvalidBytes::kRefuse);

// Decodes the code point at `position`, and moves past it. Empty, with no move, if it is invalid.
std::optional<char32_t> NextCodePoint(std::string_view text, std::size_t& position);

void AppendCodePoint(char32_t code_point, std::string& text);

}  // namespace uelu

#endif  // UELU_SDK_BASE_UNICODE_HPP_
