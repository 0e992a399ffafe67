// Byte-level byte-pair encoding, identical to that of Hugging Face's tokenizers.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_BPE_BPE_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_BPE_BPE_HPP_

#include <absl/status/statusor.h>

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "plugins/experiments/data/report.hpp"

namespace uelu::data {

using TokenId = std::int32_t;

struct Bpe {
  struct Merge {
    TokenId left;
    TokenId right;
    TokenId result;
    bool operator==(const Merge&) const = default;
  };

  std::vector<std::string> tokens;      // the bytes behind each id
  std::array<TokenId, 256> byte_ids{};  // the id of each byte by itself
  std::vector<Merge> merges;            // by rank
  std::vector<TokenId> added;           // found in a text before it is split into words
  TokenId unknown = -1;                 // or none
  bool add_prefix_space = false;

  bool operator==(const Bpe&) const = default;
};

// The 256 bytes in the order of their ids, each with the character that spells it in JSON.
struct Letter {
  unsigned char byte;
  char32_t spelling;
};
const std::vector<Letter>& Alphabet();

// `text` is UTF-8. It stops short of `vocabulary_size` once no pair occurs twice.
absl::StatusOr<Bpe> TrainBpe(std::string_view text, std::uint16_t vocabulary_size,
                             const Progress& progress = Unwatched);

absl::StatusOr<std::vector<TokenId>> Encode(const Bpe& bpe, std::string_view text,
                                            const Progress& progress = Unwatched);

// tokenizer.json. Reading refuses the options that would make Hugging Face's ids differ from ours.
std::string ToJson(const Bpe& bpe);
absl::StatusOr<Bpe> BpeFromJson(std::string_view json);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_BPE_BPE_HPP_
