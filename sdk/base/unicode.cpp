#include "sdk/base/unicode.hpp"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <boost/nowide/utf/utf.hpp>
#include <iterator>

#include "sdk/base/status.hpp"

namespace uelu {
namespace {

namespace utf = boost::nowide::utf;

bool IsCodePoint(utf::code_point decoded) {
  return decoded != utf::illegal && decoded != utf::incomplete;
}

absl::Status Invalid(std::string_view name, std::string_view text_before, std::string_view cause) {
  return absl::InvalidArgumentError(absl::StrCat(name, ":",
                                                 std::ranges::count(text_before, '\n') + 1, ": ",
                                                 cause, "; save the file as UTF-8"));
}

absl::StatusOr<std::string> FromUtf16(std::string_view bytes, std::string_view name) {
  const std::size_t high = bytes[0] == '\xFE' ? 0 : 1;
  std::u16string units;
  for (std::size_t i = 2; i + 1 < bytes.size(); i += 2) {
    units.push_back(static_cast<char16_t>(static_cast<unsigned char>(bytes[i + high]) << 8 |
                                          static_cast<unsigned char>(bytes[i + 1 - high])));
  }
  std::string text;
  for (auto unit = units.begin(); unit != units.end();) {
    const utf::code_point decoded = utf::utf_traits<char16_t>::decode(unit, units.end());
    if (!IsCodePoint(decoded)) return Invalid(name, text, "invalid UTF-16");
    AppendCodePoint(decoded, text);
  }
  if (bytes.size() % 2 != 0) return Invalid(name, text, "UTF-16 that ends within a character");
  return text;
}

}  // namespace

absl::StatusOr<std::string> DecodeText(std::string bytes, std::string_view name) {
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    UELU_ASSIGN_OR_RETURN(bytes, FromUtf16(bytes, name));
  } else if (bytes.starts_with("\xEF\xBB\xBF")) {
    bytes.erase(0, 3);
  }

  const std::string_view text = bytes;
  for (std::size_t position = 0; position < text.size();) {
    const std::optional<char32_t> next = NextCodePoint(text, position);
    if (!next) {
      const auto byte = static_cast<unsigned char>(text[position]);
      return Invalid(name, text.substr(0, position),
                     absl::StrCat("invalid UTF-8 (byte 0x", absl::Hex(byte), ")"));
    }
    if (*next == 0) {
      return Invalid(name, text.substr(0, position),
                     "a zero byte, as in a binary file or UTF-16 without a byte-order mark");
    }
  }

  std::size_t kept = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    if (bytes[i] != '\r' || bytes[i + 1] != '\n') bytes[kept++] = bytes[i];
  }
  bytes.resize(kept);
  return bytes;
}

std::optional<char32_t> NextCodePoint(std::string_view text, std::size_t& position) {
  const char* next = text.data() + position;
  const utf::code_point decoded = utf::utf_traits<char>::decode(next, text.data() + text.size());
  if (!IsCodePoint(decoded)) return std::nullopt;
  position = next - text.data();
  return decoded;
}

void AppendCodePoint(char32_t code_point, std::string& text) {
  utf::utf_traits<char>::encode(code_point, std::back_inserter(text));
}

}  // namespace uelu
