// GPT-2's division of a text into words, which no token crosses.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_BPE_WORDS_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_BPE_WORDS_HPP_

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>

#include <string_view>

namespace uelu::data {

// Visits the words in order, until a visit fails. Together they are the whole of `text`, which
// must be UTF-8.
absl::Status ForEachWord(std::string_view text,
                         absl::FunctionRef<absl::Status(std::string_view word)> visit);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_BPE_WORDS_HPP_
