#include "sdk/base/unicode.hpp"

#include <absl/strings/strip.h>
#include <unicode/normalizer2.h>
#include <unicode/ucnv.h>

#include <algorithm>
#include <array>
#include <boost/nowide/utf/utf.hpp>
#include <iterator>
#include <utility>

#include "sdk/base/status.hpp"

namespace uelu {
namespace {

namespace utf = boost::nowide::utf;

constexpr std::size_t kLongestMark = 5;
// ICU takes less than 2 GB at a time.
constexpr std::size_t kBlockBytes = 1 << 16;

std::string_view ExplainZeros(std::string_view text, bool otherwise_valid) {
  if (!otherwise_valid || std::ranges::count(text, '\0') > std::ssize(text) / 10) {
    return "a zero byte, as in a binary file or UTF-16 without a byte-order mark; save the file as "
           "UTF-8";
  }
  return "a zero byte (NUL) within the text; remove each, as with tr -d '\\000'";
}

}  // namespace

// ICU converts by way of UTF-16, which it keeps in `pivot` between calls.
struct TextDecoder::Conversion {
  const char* encoding = nullptr;
  icu::LocalUConverterPointer from;
  icu::LocalUConverterPointer to;
  std::array<UChar, 1024> pivot{};
  UChar* pivot_start = pivot.data();
  UChar* pivot_end = pivot.data();
  std::array<char, kBlockBytes> output{};
};

TextDecoder::TextDecoder(std::string name, InvalidBytes invalid)
    : name_(std::move(name)), invalid_(invalid) {}

TextDecoder::~TextDecoder() = default;

absl::Status TextDecoder::Decode(std::string_view bytes, bool last, std::string& text) {
  if (conversion_ == nullptr) {
    const std::string_view more = bytes.substr(0, kLongestMark - opening_.size());
    opening_ += more;
    bytes.remove_prefix(more.size());
    if (opening_.size() < kLongestMark && !last) return absl::OkStatus();

    UErrorCode error = U_ZERO_ERROR;
    std::int32_t mark_size = 0;
    const char* marked =
        ucnv_detectUnicodeSignature(opening_.data(), opening_.size(), &mark_size, &error);
    conversion_ = std::make_unique<Conversion>();
    conversion_->encoding = marked == nullptr ? "UTF-8" : marked;
    conversion_->from.adoptInstead(ucnv_open(conversion_->encoding, &error));
    conversion_->to.adoptInstead(ucnv_open("UTF-8", &error));
    if (invalid_ == InvalidBytes::kRefuse) {
      ucnv_setToUCallBack(conversion_->from.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr,
                          nullptr, &error);
    }
    UELU_RETURN_IF_ERROR(Convert(std::string_view(opening_).substr(mark_size), false, text));
  }
  for (std::size_t at = 0; at < bytes.size(); at += kBlockBytes)
    UELU_RETURN_IF_ERROR(Convert(bytes.substr(at, kBlockBytes), false, text));
  if (!last) return absl::OkStatus();
  UELU_RETURN_IF_ERROR(Convert("", true, text));
  if (std::exchange(holds_cr_, false)) text += '\r';
  return absl::OkStatus();
}

absl::Status TextDecoder::Convert(std::string_view bytes, bool last, std::string& text) {
  Conversion& state = *conversion_;
  const char* source = bytes.data();
  UErrorCode error = U_BUFFER_OVERFLOW_ERROR;
  while (error == U_BUFFER_OVERFLOW_ERROR) {
    error = U_ZERO_ERROR;
    char* end = state.output.data();
    ucnv_convertEx(state.to.getAlias(), state.from.getAlias(), &end, end + state.output.size(),
                   &source, bytes.data() + bytes.size(), state.pivot.data(), &state.pivot_start,
                   &state.pivot_end, state.pivot.data() + state.pivot.size(), /*reset=*/false, last,
                   &error);
    const std::string_view converted(state.output.data(), end);
    const std::size_t zero = converted.find('\0');
    Append(converted.substr(0, zero), text);
    if (zero != std::string_view::npos) {
      const bool valid = U_SUCCESS(error) || error == U_BUFFER_OVERFLOW_ERROR;
      return Invalid(name_, ":", line_, ": ", ExplainZeros(converted, valid));
    }
  }
  if (U_SUCCESS(error)) return absl::OkStatus();
  return Invalid(name_, ":", line_ + std::count(state.pivot_start, state.pivot_end, u'\n'),
                 ": invalid ", state.encoding, "; save the file as UTF-8");
}

void TextDecoder::Append(std::string_view converted, std::string& text) {
  line_ += CountLineEnds(converted);
  while (!converted.empty()) {
    if (holds_cr_ && !converted.starts_with('\n')) text += '\r';
    const std::string_view run = converted.substr(0, converted.find('\r'));
    text += run;
    converted.remove_prefix(run.size());
    holds_cr_ = absl::ConsumePrefix(&converted, "\r");
  }
}

absl::StatusOr<std::string> DecodeText(std::string_view bytes, std::string_view name,
                                       InvalidBytes invalid) {
  std::string text;
  text.reserve(bytes.size());
  UELU_RETURN_IF_ERROR(TextDecoder(std::string(name), invalid).Decode(bytes, true, text));
  return text;
}

std::string FoldedSpelling(std::string_view text) {
  UErrorCode error = U_ZERO_ERROR;
  std::string folded;
  icu::Normalizer2::getNFKCCasefoldInstance(error)
      ->normalize(icu::UnicodeString::fromUTF8(text), error)
      .toUTF8String(folded);
  return folded;
}

std::int64_t CountLineEnds(std::string_view text) {
  std::int64_t count = 0;
  // Several times as fast as std::count, since find is vectorised.
  for (std::size_t at = text.find('\n'); at != std::string_view::npos; at = text.find('\n', at + 1))
    ++count;
  return count;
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
