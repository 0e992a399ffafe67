#include "sdk/huggingface/tokenizer_files.hpp"

#include "sdk/base/status.hpp"
#include "sdk/base/unicode.hpp"

namespace uelu::huggingface {

// A BPE with no merges leaves each character as it is.
std::string CharacterTokenizer(std::string_view alphabet) {
  nlohmann::json vocabulary = nlohmann::json::object();
  for (std::size_t start = 0, end = 0; end < alphabet.size() && NextCodePoint(alphabet, end);
       start = end) {
    const std::size_t id = vocabulary.size();
    vocabulary[alphabet.substr(start, end - start)] = id;
  }
  const nlohmann::json none = nlohmann::json::array();
  return nlohmann::json{{"version", "1.0"},
                        {"added_tokens", none},
                        {"decoder", {{"type", "Fuse"}}},
                        {"model", {{"type", "BPE"}, {"vocab", vocabulary}, {"merges", none}}}}
      .dump();
}

absl::StatusOr<std::string> TokenizerConfig(const Config& config, const std::string& tokenizer,
                                            const std::string& original) try {
  Json json = original.empty() ? Json::object() : Json::parse(original);
  // A model-specific tokenizer class would override the steps in tokenizer.json.
  json["tokenizer_class"] = "PreTrainedTokenizerFast";
  json.erase("name_or_path");
  json.emplace("clean_up_tokenization_spaces", false);
  // The generic class does not know the model's special tokens, so they are named here.
  for (const nlohmann::json& token :
       nlohmann::json::parse(tokenizer).value("added_tokens", nlohmann::json::array())) {
    for (const std::string name : {"bos_token", "eos_token"}) {
      if (config.json.value(name + "_id", Json()) == token.at("id").get<std::int64_t>())
        json.emplace(name, token.at("content").get<std::string>());
    }
  }
  return json.dump(2) + "\n";
} catch (const Json::exception& error) {
  return Invalid("its tokenizer cannot be read: ", error.what());
}

}  // namespace uelu::huggingface
