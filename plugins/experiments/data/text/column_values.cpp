#include "plugins/experiments/data/text/column_values.hpp"

#include <absl/strings/numbers.h>

#include "plugins/experiments/data/text/joiner.hpp"

namespace uelu::data {
namespace {

// Labels are a few short values that come again and again.
constexpr std::size_t kMostLabels = 64;
constexpr std::size_t kLongestLabel = 24;

bool HasDigit(std::string_view value) { return std::ranges::any_of(value, absl::ascii_isdigit); }

bool IsWordOfDate(std::string_view word) {
  static constexpr std::array kWords = {
      "january",   "february", "march",    "april",    "may",    "june",    "july",      "august",
      "september", "october",  "november", "december", "monday", "tuesday", "wednesday", "thursday",
      "friday",    "saturday", "sunday",   "utc",      "gmt",    "am",      "pm",        "st",
      "nd",        "rd",       "th",       "t",        "z",      "e"};
  return std::ranges::any_of(kWords, [word](std::string_view known) {
    return absl::EqualsIgnoreCase(word, known) || absl::EqualsIgnoreCase(word, known.substr(0, 3));
  });
}

// An id, a hash, a URL, an address or a path.
bool IsIdentifier(std::string_view value) {
  if (absl::StrContains(value, ' ') || absl::StrContains(value, '\n')) return false;
  if (absl::StrContains(value.substr(0, 12), "://") || value.starts_with("www.")) return true;
  const auto fits = [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("-_./:@<>", c);
  };
  return std::ranges::all_of(value, fits) &&
         (HasDigit(value) || value.find_first_of("/@") != std::string_view::npos);
}

// A list or a record that was written into a string, as pandas does to save one in CSV.
bool IsSerialised(std::string_view value) {
  static constexpr std::array kOpenings = {"[{", "[\"", "['", "{\"", "{'"};
  return std::ranges::any_of(kOpenings, [value](const char* is) { return value.starts_with(is); });
}

bool IsNameOfMetadata(std::string_view name) {
  static constexpr std::array kNames = {"id",     "uuid",     "guid", "hash",     "url",
                                        "uri",    "link",     "path", "filename", "date",
                                        "source", "label",    "role", "from",     "language",
                                        "split",  "category", "lang", "timestamp"};
  return name.ends_with("Id") || IsAmong(name.substr(name.find_last_of("_. ") + 1), kNames);
}

}  // namespace

bool IsNumberOrDate(std::string_view value) {
  for (std::size_t at = 0; at < value.size();) {
    const std::string_view rest = value.substr(at);
    const std::string_view word(rest.begin(), std::ranges::find_if_not(rest, absl::ascii_isalpha));
    const bool fits = word.empty() ? absl::StrContains("0123456789 -+/.:,[]%$", rest.front())
                                   : IsWordOfDate(word);
    if (!fits) return false;
    at += std::max<std::size_t>(word.size(), 1);
  }
  return HasDigit(value);
}

bool HoldsText(const Field& field) {
  if (IsBlank(field.text)) return false;
  double number = 0;
  if (field.kind == Field::Kind::kCell) return !absl::SimpleAtod(field.text, &number);
  return field.kind == Field::Kind::kString || field.kind == Field::Kind::kChat;
}

bool IsProse(std::string_view value) {
  const auto parts_words = [](char c) { return absl::ascii_isspace(c) || !absl::ascii_isascii(c); };
  return std::ranges::any_of(value, parts_words) && !IsNumberOrDate(value);
}

void ColumnValues::Add(const Field& field, bool repeated) {
  const std::string_view value = absl::StripAsciiWhitespace(field.text);
  any_text_ = any_text_ || HoldsText(field);
  all_null_ = all_null_ && (field.kind == Field::Kind::kNull ||
                            (field.kind == Field::Kind::kString && value.empty()));
  chat_ = chat_ || field.kind == Field::Kind::kChat;
  list_ = list_ || field.kind == Field::Kind::kList;
  nested_ = nested_ || field.depth == Field::Depth::kNested;
  if (value.empty() || field.kind == Field::Kind::kOther) return;

  ++values_;
  bytes_ += std::ssize(value);
  if (!repeated) unrepeated_bytes_ += std::ssize(value);
  if (IsIdentifier(value) || IsSerialised(value) || IsNumberOrDate(value)) {
    ++codes_;
  } else if (IsProse(value)) {
    ++prose_;
  }
  may_be_labels_ = may_be_labels_ && value.size() <= kLongestLabel && labels_.size() <= kMostLabels;
  if (may_be_labels_) labels_.emplace(value);
}

bool ColumnValues::IsMetadata() const {
  const bool labels = may_be_labels_ && 2 * std::ssize(labels_) <= values_;
  return labels || (!IsMostlyProse() && IsNameOfMetadata(name_));
}

bool ColumnValues::CouldBeText() const {
  return chat_ || ((any_text_ || list_) && 2 * codes_ < values_ && !IsMetadata());
}

bool ColumnValues::IsPartlyWording(bool alone) const {
  const bool metadata = alone ? IsNameOfMetadata(name_) : IsMetadata();
  return any_text_ && !metadata && 10 * codes_ < 9 * values_;
}

}  // namespace uelu::data
