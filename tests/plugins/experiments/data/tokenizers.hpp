// Small tokenizers like each published family, and their use on a string.
#ifndef UELU_TESTS_PLUGINS_EXPERIMENTS_DATA_TOKENIZERS_HPP_
#define UELU_TESTS_PLUGINS_EXPERIMENTS_DATA_TOKENIZERS_HPP_

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "plugins/experiments/data/bpe/bpe.hpp"
#include "sdk/base/status.hpp"
#include "tests/plugins/experiments/data/data_folder.hpp"

namespace uelu::data {

struct TokenizerFamily {
  std::string name;
  std::string json;
  std::string text;
  std::vector<TokenId> ids;  // of the text, by Hugging Face's tokenizers
};

inline std::vector<TokenizerFamily> TokenizerFamilies() {
  std::vector<TokenizerFamily> families;
  for (const char* file : {"tokenizers.json", "sentence_piece.json"}) {
    const auto fixture = nlohmann::json::parse(ReadFile(Fixture(file)).value());
    for (const auto& family : fixture["cases"]) {
      nlohmann::json json = fixture["tokenizer"];
      json.merge_patch(family["changes"]);
      families.push_back({family["like"], json.dump(), fixture["text"], family["ids"]});
    }
  }
  return families;
}

inline absl::StatusOr<Bpe> TrainOnString(std::string_view text, std::uint16_t vocabulary_size) {
  return TrainBpe(TextSource::Of(text), vocabulary_size, 1);
}

inline absl::StatusOr<std::vector<TokenId>> EncodeString(const Bpe& bpe, std::string_view text,
                                                         int threads = 1, ChunkSizes sizes = {}) {
  std::vector<TokenId> ids;
  const auto append = [&ids](std::span<const TokenId> more) {
    ids.insert(ids.end(), more.begin(), more.end());
    return absl::OkStatus();
  };
  UELU_RETURN_IF_ERROR(Encode(bpe, TextSource::Of(text), threads, append, NoProgress, sizes));
  return ids;
}

}  // namespace uelu::data

#endif  // UELU_TESTS_PLUGINS_EXPERIMENTS_DATA_TOKENIZERS_HPP_
