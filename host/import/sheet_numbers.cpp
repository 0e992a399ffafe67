// Numbers as spreadsheets spell them, in any locale.
#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "host/import/sheet.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

constexpr std::size_t kNone = std::string_view::npos;

bool AllDigits(std::string_view text) { return std::ranges::all_of(text, absl::ascii_isdigit); }

// Whether these are digits in threes. Three groups are the most: a longer number is a decimal that
// a spreadsheet in another locale took for a whole number.
bool IsGrouped(std::string_view text, char mark) {
  const std::vector<std::string_view> groups = absl::StrSplit(text, mark);
  if (groups.size() < 2 || groups.size() > 3 || !std::ranges::all_of(groups, AllDigits))
    return false;
  if (groups[0].empty() || groups[0].size() > 3 || groups[0].starts_with('0')) return false;
  return std::all_of(groups.begin() + 1, groups.end(),
                     [](std::string_view g) { return g.size() == 3; });
}

// The cell, if it is a number with that decimal mark.
std::optional<double> Read(std::string_view cell, char decimal_mark) {
  const std::string plain = absl::StrReplaceAll(cell, {{"−", "-"}, {"’", "'"}});
  std::string_view text = plain;
  absl::ConsumePrefix(&text, "'");  // a spreadsheet's mark for a cell that stays text
  const bool percent = absl::ConsumeSuffix(&text, "%");
  text = absl::StripAsciiWhitespace(text);
  const bool negative = absl::ConsumePrefix(&text, "-");
  if (!negative) absl::ConsumePrefix(&text, "+");

  const std::size_t point = text.find(decimal_mark);
  std::string digits(text.substr(0, point));
  for (const char mark : {',', '.', ' ', '\''}) {
    if (IsGrouped(digits, mark)) std::erase(digits, mark);
  }
  if (digits.find_first_of(".,") != kNone || digits.starts_with('-')) return std::nullopt;
  if (point != kNone) absl::StrAppend(&digits, ".", text.substr(point + 1));
  // A percentage gets an exponent where possible, since dividing by 100 could round differently
  // from parsing the fraction itself.
  const bool shifted = percent && digits.find_first_of("eE") == kNone;
  if (shifted) digits += "e-2";

  double value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (error != std::errc() || end != digits.data() + digits.size()) return std::nullopt;
  return (negative ? -value : value) / (percent && !shifted ? 100 : 1);
}

}  // namespace

std::optional<char> DecimalMarkOf(const Sheet& sheet) {
  std::set<char> marks;
  for (const SheetRow& row : sheet.rows) {
    for (const std::string& cell : row.cells) {
      if (cell.find_first_of(".,") == kNone) continue;
      const bool with_point = Read(cell, '.').has_value();
      if (with_point != Read(cell, ',').has_value()) marks.insert(with_point ? '.' : ',');
    }
  }
  if (marks.empty() && sheet.separator == ',') return '.';
  return marks.size() == 1 ? std::optional(*marks.begin()) : std::nullopt;
}

absl::StatusOr<double> ParseSheetNumber(std::string_view cell, std::optional<char> decimal_mark) {
  const std::optional<double> with_point = Read(cell, '.');
  const std::optional<double> with_comma = Read(cell, ',');
  const auto refuse = [cell](std::string_view why) {
    return Invalid("\"", cell.substr(0, 60), "\", which ", why);
  };
  if (!with_point && !with_comma)
    return refuse("is not a number; correct it, or leave the cell empty if it does not apply");
  if (!with_point || !with_comma || cell.find_first_of(".,") == kNone)
    return with_point ? *with_point : *with_comma;
  if (decimal_mark) return *decimal_mark == '.' ? *with_point : *with_comma;
  return refuse(
      "may hold a decimal mark or a thousands separator; use one decimal mark throughout the file");
}

}  // namespace uelu::host
