// Text files as editors save them.
#ifndef UELU_SDK_BASE_UNICODE_HPP_
#define UELU_SDK_BASE_UNICODE_HPP_

#include <absl/status/statusor.h>

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace uelu {

// UTF-8 with LF line ends, from UTF-8 with or without a BOM or UTF-16 with one, and LF or CRLF.
// Anything else is InvalidArgument, starting "name:line:".
absl::StatusOr<std::string> DecodeText(std::string bytes, std::string_view name);

// The code point at `position`, which moves past it. Empty, and no move, if it is not UTF-8.
std::optional<char32_t> NextCodePoint(std::string_view text, std::size_t& position);

void AppendCodePoint(char32_t code_point, std::string& text);

}  // namespace uelu

#endif  // UELU_SDK_BASE_UNICODE_HPP_
