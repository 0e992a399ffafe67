#include "sdk/base/suggest.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

namespace uelu {
namespace {

constexpr std::size_t kLongestName = 512;
constexpr std::size_t kMostHinted = 3;
constexpr std::size_t kMostListed = 40;

// The kinds of typing mistake, from the likeliest to the least likely.
enum class Slip : std::uint8_t {
  kSameWords,
  kSwappedLetters,
  kMissingLetter,
  kExtraLetter,
  kWrongLetter,
  kTwoEdits,
  kCutShort,
  kUnrelated,
};

using NameWords = std::vector<std::string>;

NameWords WordsOfName(std::string_view name) {
  return absl::StrSplit(absl::AsciiStrToLower(name), absl::ByAnyChar("_-./ "), absl::SkipEmpty());
}

// Training scripts disagree on what to abbreviate, and on whether a count starts with "n" or "num".
NameWords InShortForm(const NameWords& words) {
  NameWords shortened = WordsOfName(
      absl::StrReplaceAll(absl::StrJoin(words, "_"),
                          {{"learning_rate", "lr"}, {"weight_decay", "wd"}, {"batch_size", "bs"}}));
  if (shortened.size() > 1 && (shortened[0] == "n" || shortened[0] == "num"))
    shortened.erase(shortened.begin());
  return shortened;
}

// How many edits turn one word into the other. Swapping two neighbours is one edit.
std::size_t EditDistance(std::string_view a, std::string_view b) {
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

bool AreNeighbouringKeys(char a, char b) {
  constexpr std::string_view kKeyboard = "qwertyuiop asdfghjkl zxcvbnm";
  return absl::StrContains(kKeyboard, std::string{a, b}) ||
         absl::StrContains(kKeyboard, std::string{b, a});
}

// Classifies two words that are one edit apart. Many short, unrelated words are that close too,
// such as gpu and cpu, or relu and crelu. So the shorter the name, the fewer kinds of edit count as
// typing mistakes.
Slip SlipOfOneEdit(std::string_view typed, std::string_view name) {
  if (std::ranges::is_permutation(typed, name)) return Slip::kSwappedLetters;
  const bool differs_at_start =
      typed.front() != name.front() || typed.ends_with(name) || name.ends_with(typed);
  if (differs_at_start && name.size() < 6) return Slip::kUnrelated;
  if (typed.size() < name.size()) return name.size() >= 3 ? Slip::kMissingLetter : Slip::kUnrelated;

  const std::size_t at = std::ranges::mismatch(typed, name).in1 - typed.begin();
  if (typed.size() == name.size()) {
    const bool plausible =
        name.size() >= 5 || (name.size() == 4 && AreNeighbouringKeys(typed[at], name[at]));
    return plausible ? Slip::kWrongLetter : Slip::kUnrelated;
  }
  const bool is_last = at == name.size();
  const bool doubled_or_plural = (at > 0 && typed[at] == typed[at - 1]) || typed.substr(at) == "s";
  const bool plausible = name.size() >= 5 || (name.size() >= 2 && doubled_or_plural) ||
                         (name.size() == 4 && (is_last || absl::StrContains("aeiou", typed[at])));
  return plausible ? Slip::kExtraLetter : Slip::kUnrelated;
}

std::string DigitsOfName(std::string name) {
  std::erase_if(name, [](char c) { return !absl::ascii_isdigit(c); });
  return name;
}

// Words that both have at either end are set aside, so that min_iters is as far from max_iters as
// min is from max.
Slip Misspelling(std::span<const std::string> typed_words, std::span<const std::string> words) {
  while (!typed_words.empty() && !words.empty() && typed_words.front() == words.front()) {
    typed_words = typed_words.subspan(1);
    words = words.subspan(1);
  }
  while (!typed_words.empty() && !words.empty() && typed_words.back() == words.back()) {
    typed_words = typed_words.first(typed_words.size() - 1);
    words = words.first(words.size() - 1);
  }
  const std::string typed = absl::StrJoin(typed_words, "");
  const std::string name = absl::StrJoin(words, "");
  if (typed == name) return Slip::kSameWords;
  const auto [shorter, longer] = std::minmax({typed.size(), name.size()});
  if (shorter == 0 || longer > shorter + 2) return Slip::kUnrelated;
  // Different digits mean a different name, so beta3 is not a misspelling of beta2. But beta may be
  // short for either.
  if (DigitsOfName(typed) != DigitsOfName(name) && !name.starts_with(typed))
    return Slip::kUnrelated;
  const std::size_t edits = EditDistance(typed, name);
  if (edits == 1) return SlipOfOneEdit(typed, name);
  return edits == 2 && shorter >= 9 && typed.front() == name.front() ? Slip::kTwoEdits
                                                                     : Slip::kUnrelated;
}

Slip SlipBetween(const NameWords& typed, const NameWords& name) {
  if (std::ranges::is_permutation(typed, name)) return Slip::kSameWords;
  const Slip slip =
      std::min(Misspelling(typed, name), Misspelling(InShortForm(typed), InShortForm(name)));
  const std::string start = absl::StrJoin(typed, "");
  const std::string whole = absl::StrJoin(name, "");
  const bool cut_short =
      whole.starts_with(start) && start.size() >= 4 && 2 * start.size() >= whole.size();
  return cut_short ? std::min(slip, Slip::kCutShort) : slip;
}

}  // namespace

std::string DidYouMean(std::string_view typed, std::span<const std::string> valid) {
  if (typed.size() > kLongestName) return "";
  const NameWords words = WordsOfName(typed);
  Slip likeliest = Slip::kUnrelated;
  std::vector<std::string_view> meant;
  for (const std::string& name : valid) {
    const Slip slip = name == typed ? Slip::kUnrelated : SlipBetween(words, WordsOfName(name));
    if (slip == Slip::kUnrelated || slip > likeliest) continue;
    if (slip < likeliest) meant.clear();
    likeliest = slip;
    if (meant.size() <= kMostHinted && std::ranges::count(meant, name) == 0) meant.push_back(name);
  }
  if (meant.empty() || meant.size() > kMostHinted) return "";
  return absl::StrCat("; did you mean \"", absl::StrJoin(meant, "\" or \""), "\"?");
}

std::string Suggestion(std::string_view typed, std::span<const std::string> valid) {
  if (std::string hint = DidYouMean(typed, valid); !hint.empty()) return hint;
  std::vector<std::string_view> choices;
  for (const std::string& name : valid) {
    if (std::ranges::count(choices, name) == 0) choices.push_back(name);
    if (choices.size() > kMostListed) return "";
  }
  if (choices.empty()) return "";
  return absl::StrCat(choices.size() == 1 ? "; the only choice is " : "; the choices are ",
                      absl::StrJoin(choices, ", "));
}

}  // namespace uelu
