#include "plugins/experiments/data/split_names.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <string>

namespace uelu::data {
namespace {

// The words are in lower case, and some may be empty. A word ends at any character that is not a
// letter, and at a camelCase boundary.
std::vector<std::string> WordsOfName(std::string_view name) {
  std::vector<std::string> words(1);
  char previous = ' ';
  for (const char c : name) {
    if (!absl::ascii_isalpha(c) || (absl::ascii_isupper(c) && absl::ascii_islower(previous)))
      words.emplace_back();
    if (absl::ascii_isalpha(c)) words.back() += absl::ascii_tolower(c);
    previous = c;
  }
  return words;
}

}  // namespace

std::vector<SplitRole> SplitRolesIn(std::string_view name) {
  std::vector<SplitRole> roles;
  for (std::string_view word : WordsOfName(name)) {
    for (const char* suffix : {"set", "data", "images"}) absl::ConsumeSuffix(&word, suffix);
    const auto* known = std::ranges::find(kSplitWords, word, &SplitWord::word);
    if (known != std::end(kSplitWords)) roles.push_back(known->role);
  }
  return roles;
}

bool IsPlainSplitName(std::string_view name) {
  return std::ranges::count(kSplitWords, absl::AsciiStrToLower(name), &SplitWord::word) > 0;
}

}  // namespace uelu::data
