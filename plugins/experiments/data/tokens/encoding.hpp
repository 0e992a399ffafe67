// Turning a corpus into token ids, in the way that the setting `encoding` says.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_TOKENS_ENCODING_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_TOKENS_ENCODING_HPP_

#include <absl/status/statusor.h>

#include <cstdint>
#include <optional>
#include <string>
#include <uelu/host.hpp>
#include <vector>

#include "plugins/experiments/data/bpe/bpe.hpp"
#include "plugins/experiments/data/scratch_file.hpp"
#include "plugins/experiments/data/text/corpus.hpp"

namespace uelu::data {

// A BPE to train, or one that the user gave. With neither, each character is a token.
struct Encoding {
  static std::vector<std::string> Keywords() { return {"char", "bpe8k", "bpe16k"}; }
  static absl::StatusOr<Encoding> OfSetting(const std::string& setting);

  // A digest, which differs between encodings.
  std::string Key() const;

  std::uint16_t vocabulary_to_train = 0;
  std::optional<Bpe> given{};
};

// What the ids stand for. Every field is empty for token files that came with no tokenizer.
struct Tokenizer {
  static Tokenizer Of(const Bpe& bpe);

  std::vector<std::int32_t> token_bytes;  // for each id, the length of its text in bytes
  std::string json{};                     // of a BPE: its tokenizer.json
  std::string alphabet{};                 // or else the characters, in the order of their ids
};

// What Tokenise has written.
struct Tokenised {
  // The bytes of each id in the file.
  int IdBytes() const { return tokenizer.token_bytes.size() <= 1 << 16 ? 2 : 4; }

  Tokenizer tokenizer;
  std::vector<std::int64_t> counts{};  // of the training, validation and test ids, in that order
};

// Streams the corpus's texts through the encoding, and writes all their ids to `ids`.
absl::StatusOr<Tokenised> Tokenise(const Corpus& corpus, const Encoding& encoding, int threads,
                                   const Host& host, ScratchFile& ids);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_TOKENS_ENCODING_HPP_
