#include "sdk/base/unicode.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <boost/nowide/utf/utf.hpp>
#include <iterator>
#include <vector>

#include "sdk/base/status.hpp"

namespace uelu {
namespace {

namespace utf = boost::nowide::utf;

// ICU takes less than 2 GB at a time, and a corpus may be larger.
constexpr std::size_t kBlockBytes = 1 << 16;

absl::Status InvalidText(std::string_view name, std::string_view text_before,
                         std::string_view cause) {
  return Invalid(name, ":", std::ranges::count(text_before, '\n') + 1, ": ", cause);
}

std::string ExplainZeros(std::string_view text, bool otherwise_valid) {
  const auto zeros = std::ranges::count(text, '\0');
  if (!otherwise_valid || zeros > std::ssize(text) / 10) {
    return "a zero byte, as in a binary file or UTF-16 without a byte-order mark; save the file as "
           "UTF-8";
  }
  return absl::StrCat("a zero byte (NUL) within the text, of ", zeros,
                      " in all; remove them, as with tr -d '\\000'");
}

}  // namespace

absl::StatusOr<std::string> DecodeText(std::string_view bytes, std::string_view name,
                                       InvalidBytes invalid) {
  UErrorCode error = U_ZERO_ERROR;
  std::int32_t mark_size = 0;
  const std::string_view start = bytes.substr(0, kBlockBytes);
  const char* marked = ucnv_detectUnicodeSignature(start.data(), start.size(), &mark_size, &error);
  const char* encoding = marked == nullptr ? "UTF-8" : marked;
  const icu::LocalUConverterPointer converter(ucnv_open(encoding, &error));
  if (invalid == InvalidBytes::kRefuse) {
    ucnv_setToUCallBack(converter.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr,
                        &error);
  }

  std::string text;
  text.reserve(bytes.size());
  std::vector<UChar> units(2 * kBlockBytes);
  for (std::size_t at = mark_size; at < bytes.size() && U_SUCCESS(error); at += kBlockBytes) {
    const std::string_view block = bytes.substr(at, kBlockBytes);
    const char* source = block.data();
    UChar* end = units.data();
    ucnv_toUnicode(converter.getAlias(), &end, end + units.size(), &source, source + block.size(),
                   nullptr, at + block.size() == bytes.size(), &error);
    icu::UnicodeString(false, units.data(), end - units.data()).toUTF8String(text);
  }
  if (const std::size_t zero = text.find('\0'); zero != std::string::npos) {
    return InvalidText(name, text.substr(0, zero), ExplainZeros(text, U_SUCCESS(error)));
  }
  if (U_FAILURE(error))
    return InvalidText(name, text, absl::StrCat("invalid ", encoding, "; save the file as UTF-8"));
  absl::StrReplaceAll({{"\r\n", "\n"}}, &text);
  return text;
}

std::optional<char32_t> NextCodePoint(std::string_view text, std::size_t& position) {
  const char* next = text.data() + position;
  const utf::code_point decoded = utf::utf_traits<char>::decode(next, text.data() + text.size());
  if (decoded == utf::illegal || decoded == utf::incomplete) return std::nullopt;
  position = next - text.data();
  return decoded;
}

void AppendCodePoint(char32_t code_point, std::string& text) {
  utf::utf_traits<char>::encode(code_point, std::back_inserter(text));
}

}  // namespace uelu
