// The words of a file's or folder's name, by which images and shards tell their split.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_NAME_WORDS_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_NAME_WORDS_HPP_

#include <absl/strings/ascii.h>

#include <string>
#include <string_view>
#include <vector>

namespace uelu::data {

// In lower case. A word ends at what is not a letter, and before a capital that follows a small
// one.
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
