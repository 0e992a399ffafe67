// Splitting a file's or folder's name into words, to look for one such as "train" or "val".
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_NAME_WORDS_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_NAME_WORDS_HPP_

#include <absl/strings/ascii.h>

#include <string>
#include <string_view>
#include <vector>

namespace uelu::data {

// The words are in lower case, and some may be empty. A word ends at any character that is not a
// letter, and at a camelCase boundary.
inline std::vector<std::string> WordsOfName(std::string_view name) {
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

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_NAME_WORDS_HPP_
