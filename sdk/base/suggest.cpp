#include "sdk/base/suggest.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

namespace uelu {
namespace {

constexpr std::size_t kLongestName = 128;
constexpr std::size_t kMostListed = 40;

}  // namespace

std::size_t EditDistance(std::string_view from, std::string_view to) {
  const std::string a = absl::AsciiStrToLower(from.substr(0, kLongestName));
  const std::string b = absl::AsciiStrToLower(to.substr(0, kLongestName));
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> last(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    std::swap(older, last);
    std::swap(last, row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] =
          std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

std::string Suggestion(std::string_view typed, std::span<const std::string> valid) {
  if (valid.empty()) return "";
  const auto distance = [typed](const std::string& name) { return EditDistance(typed, name); };
  const std::string& nearest = *std::ranges::min_element(valid, {}, distance);
  std::string text = absl::StrCat("; did you mean \"", nearest, "\"?");
  if (distance(nearest) > std::max<std::size_t>(2, typed.size() / 3) && valid.size() > 1 &&
      valid.size() <= kMostListed) {
    absl::StrAppend(&text, " The choices are ", absl::StrJoin(valid, ", "));
  }
  return text;
}

}  // namespace uelu
