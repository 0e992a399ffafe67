// Byte-pair encoding, identical to that of Hugging Face's tokenizers: byte-level as in GPT-2, or in
// SentencePiece's style as in Llama 2.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_BPE_BPE_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_BPE_BPE_HPP_

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "plugins/experiments/data/progress.hpp"
#include "plugins/experiments/data/text/text_source.hpp"

namespace uelu::data {

using TokenId = std::int32_t;

// How SentencePiece writes a space: U+2581.
inline constexpr std::string_view kMetaspace = "▁";

struct Bpe {
  struct Merge {
    TokenId left;
    TokenId right;
    TokenId result;
    bool operator==(const Merge&) const = default;
  };

  // A special token, such as <unk>. These are found in a text before it is split into words.
  struct Added {
    TokenId id;
    bool lstrip = false;  // it takes the whitespace before it
    bool rstrip = false;
    bool normalized = false;  // it is looked for after normalising
    bool operator==(const Added&) const = default;
  };

  // Each match of a regular expression becomes a piece.
  struct Split {
    std::string pattern;
    bool keeps_the_rest = true;
    bool operator==(const Split&) const = default;
  };

  // SentencePiece's style merges characters, where the byte-level one merges bytes. A character
  // with no token falls back on the `byte_ids` of its bytes, and then on `unknown`.
  struct SentencePiece {
    // The pre-tokenizer, which writes spaces as kMetaspace in each piece between added tokens.
    struct Metaspace {
      // Which pieces get a kMetaspace in front, if they have none: "always", "first" or "never".
      std::string prepend_scheme;
      bool split = false;  // each kMetaspace starts a word
      bool operator==(const Metaspace&) const = default;
    };

    std::vector<std::string> spellings;  // each id as the vocabulary has it: "▁the", "<0x0A>"
    // Older files have normalizers in place of the pre-tokenizer. They follow the normal forms.
    bool prepends_metaspace = false;
    bool replaces_spaces = false;
    std::optional<Metaspace> metaspace;
    bool fuse_unknown = false;  // a run of unknown characters is one token
    bool operator==(const SentencePiece&) const = default;
  };

  // The text that matches an added token, with any kMetaspace still in it.
  const std::string& TextOf(const Added& token) const {
    return sentence_piece ? sentence_piece->spellings[token.id] : tokens[token.id];
  }

  std::vector<std::string> tokens;      // the bytes behind each id
  std::array<TokenId, 256> byte_ids{};  // the id of each byte by itself, or -1 for none
  std::vector<Merge> merges;            // by rank
  std::vector<Added> added;
  TokenId unknown = -1;                         // the id of the unknown token, or -1 for none
  std::optional<SentencePiece> sentence_piece;  // or else it is byte-level

  // What is done to the text between added tokens, in this order.
  std::vector<std::string> normal_forms;  // of Unicode, such as "NFC"
  std::vector<Split> splits;
  bool add_prefix_space = false;
  bool splits_words = true;    // as GPT-2 does
  bool ignore_merges = false;  // a piece that is a token is taken whole

  bool operator==(const Bpe&) const = default;
};

// Byte-level BPE writes each byte as a printable character. Alphabet() lists them in order of id.
struct Letter {
  unsigned char byte;
  char32_t spelling;
};
const std::vector<Letter>& Alphabet();

// A text is read a chunk at a time, on up to `threads` threads; chunks.hpp says how. Neither the
// threads nor these sizes change a result, and only tests choose other sizes.
struct ChunkSizes {
  std::size_t chunk = 256 << 10;
  std::size_t overlap = 2 << 10;  // the least that a chunk reads of the next
};

// Training stops short of `vocabulary_size` once no pair occurs twice. Its memory follows the total
// length of the distinct words. Calls `progress` on the calling thread.
absl::StatusOr<Bpe> TrainBpe(const TextSource& text, std::uint16_t vocabulary_size, int threads,
                             const Progress& progress = NoProgress, ChunkSizes sizes = {});

// Receives a text's ids in order, a part at a time.
using IdWriter = absl::FunctionRef<absl::Status(std::span<const TokenId>)>;

// Calls `write` and `progress` on the calling thread.
absl::Status Encode(const Bpe& bpe, const TextSource& text, int threads, IdWriter write,
                    const Progress& progress = NoProgress, ChunkSizes sizes = {});

// Writes and reads tokenizer.json. Reading refuses options that would give other ids than ours.
std::string ToJson(const Bpe& bpe);
absl::StatusOr<Bpe> BpeFromJson(std::string_view json);

// Reads a tokenizer.json, or a Hugging Face folder: its tokenizer.json, or else GPT-2's vocab.json
// and merges.txt. NotFound only if `path` does not exist, or is a folder with no vocabulary in it.
absl::StatusOr<Bpe> ReadTokenizer(const std::filesystem::path& path);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_BPE_BPE_HPP_
