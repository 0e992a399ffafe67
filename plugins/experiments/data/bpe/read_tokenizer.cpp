// Reads a tokenizer's files. GPT-2's older ones are first put together as a tokenizer.json.
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include <map>
#include <nlohmann/json.hpp>

#include "plugins/experiments/data/bpe/bpe.hpp"
#include "sdk/base/status.hpp"
#include "sdk/base/text_file.hpp"

namespace uelu::data {
namespace {

using Json = nlohmann::json;

constexpr std::size_t kMaxTokenizerFileBytes = 64 << 20;

// True of a broken link too, so that a folder copied out of Hugging Face's cache gets an error.
bool IsListed(const std::filesystem::path& file) {
  std::error_code ignored;
  return exists(symlink_status(file, ignored));
}

absl::StatusOr<std::string> ReadTokenizerText(const std::filesystem::path& file) {
  absl::StatusOr<std::string> text = ReadTextFile(file, kMaxTokenizerFileBytes);
  if (absl::IsNotFound(text.status()) && IsListed(file))
    return Invalid(file.string(), " is a link to a file that does not exist");
  return text;
}

absl::StatusOr<Bpe> ParseTokenizer(std::string_view json, const std::filesystem::path& file) {
  absl::StatusOr<Bpe> bpe = BpeFromJson(json);
  UELU_RETURN_IF_ERROR(At(file.string(), bpe.status()));
  return bpe;
}

std::string HowToConvert(const std::filesystem::path& folder) {
  const std::string quoted =
      Json(folder.string()).dump(-1, ' ', false, Json::error_handler_t::replace);
  return absl::StrCat("make a tokenizer.json in Python, with transformers.AutoTokenizer",
                      ".from_pretrained(", quoted, ").save_pretrained(", quoted, ")");
}

// A folder with vocab.json and merges.txt, read as transformers' GPT2Tokenizer reads it.
class Gpt2Files {
 public:
  explicit Gpt2Files(std::filesystem::path folder) : folder_(std::move(folder)) {}

  absl::StatusOr<Bpe> Read() try {
    UELU_ASSIGN_OR_RETURN(vocabulary_, Open("vocab.json"));
    // Check the vocabulary alone first, so that its errors are not blamed on the other files.
    Json tokenizer = {{"pre_tokenizer", {{"type", "ByteLevel"}}},
                      {"model", {{"vocab", vocabulary_}, {"merges", Json::array()}}}};
    UELU_RETURN_IF_ERROR(ParseTokenizer(tokenizer.dump(), file_).status());
    UELU_ASSIGN_OR_RETURN(tokenizer["model"]["merges"], Merges());

    UELU_ASSIGN_OR_RETURN(const Json model, Open("config.json"));
    UELU_ASSIGN_OR_RETURN(const Json config, Open("tokenizer_config.json"));
    UELU_RETURN_IF_ERROR(CheckClass(config, model));
    tokenizer["pre_tokenizer"]["add_prefix_space"] = config.value("add_prefix_space", Json());
    UELU_RETURN_IF_ERROR(AddTokens(config));
    for (const auto& [id, token] : added_) tokenizer["added_tokens"].push_back(token);
    return ParseTokenizer(tokenizer.dump(), folder_);
  } catch (const Json::exception& error) {
    return Invalid(file_.string(), ": ", error.what());
  }

 private:
  // The file's object, which is empty if there is no such file.
  absl::StatusOr<Json> Open(const char* name) {
    if (!IsListed(folder_ / name)) return Json::object();
    file_ = folder_ / name;
    UELU_ASSIGN_OR_RETURN(const std::string text, ReadTokenizerText(file_));
    Json object = Json::parse(text);
    if (!object.is_object()) return Invalid(file_.string(), ": expected a JSON object");
    return object;
  }

  absl::StatusOr<Json> Merges() const {
    const std::string file = folder_ / "merges.txt";
    UELU_ASSIGN_OR_RETURN(const std::string text, ReadTokenizerText(file));
    Json merges = Json::array();
    int number = 0;
    for (const std::string_view line : absl::StrSplit(text, '\n')) {
      ++number;
      const std::vector<std::string> sides =
          absl::StrSplit(line, absl::ByAnyChar(" \t"), absl::SkipEmpty());
      if (sides.empty() || line.starts_with("#version")) continue;
      if (sides.size() != 2) return Invalid(file, ":", number, ": a merge is not two tokens");
      for (const std::string& token : {sides[0], sides[1], sides[0] + sides[1]}) {
        if (!vocabulary_.contains(token))
          return Invalid(file, ":", number, ": \"", token, "\" is not in vocab.json");
      }
      merges.emplace_back(sides);
    }
    if (merges.empty()) return Invalid(file, " has no line with a merge");
    return merges;
  }

  // Other classes, such as Qwen's, keep the same two files but split words in their own way.
  absl::Status CheckClass(const Json& config, const Json& model) const {
    Json name = config.value("tokenizer_class", Json());
    if (name.is_null()) name = model.value("tokenizer_class", Json());
    if (name.is_null()) name = model.value("model_type", Json("gpt2"));
    if (name == "gpt2" || name == "GPT2Tokenizer" || name == "GPT2TokenizerFast")
      return absl::OkStatus();
    return Invalid(folder_.string(), ": the tokenizer_class or model_type is ", name.dump(),
                   ", and only GPT-2's tokenizer is read from vocab.json; ", HowToConvert(folder_));
  }

  absl::Status AddTokens(Json config) {
    std::map<std::int64_t, Json> numbered;
    if (config.contains("added_tokens_decoder")) {
      for (const auto& [key, token] : config["added_tokens_decoder"].items()) {
        std::int64_t id = 0;
        if (!absl::SimpleAtoi(key, &id))
          return Invalid(file_.string(), ": \"", key, "\" in added_tokens_decoder is not an id");
        numbered[id] = token;
      }
    } else {
      UELU_ASSIGN_OR_RETURN(const Json ids, Open("added_tokens.json"));
      for (const auto& [content, id] : ids.items()) numbered[id.get<std::int64_t>()] = content;
    }
    for (const auto& [stated, token] : numbered) {
      if (const std::int64_t id = Add(token); id != stated) {
        return Invalid(file_.string(), ": the added token ", added_[id]["content"].dump(),
                       " has the id ", stated, ", but by vocab.json it is ", id);
      }
    }

    if (!config.contains("added_tokens_decoder")) {
      UELU_ASSIGN_OR_RETURN(const Json special, Open("special_tokens_map.json"));
      config.update(special);
    }
    // A token that has an id keeps the options that came with it.
    const std::map<std::int64_t, Json> with_ids = added_;
    AddSpecialTokens(config);
    for (const auto& [id, token] : with_ids) added_[id] = token;
    return absl::OkStatus();
  }

  // Adds the special tokens in transformers' order, which decides the ids of those that have none.
  void AddSpecialTokens(Json config) {
    for (const char* role : {"bos_token", "eos_token", "unk_token"})
      config.emplace(role, "<|endoftext|>");
    for (const char* role : {"bos_token", "eos_token", "unk_token", "sep_token", "pad_token",
                             "cls_token", "mask_token"}) {
      if (!config[role].is_null()) Add(config[role]);
    }
    for (const char* list : {"additional_special_tokens", "extra_special_tokens"}) {
      for (const Json& token : config[list]) Add(token);
    }
  }

  // Returns the id of a token, which is a string or an object.
  std::int64_t Add(const Json& given) {
    Json token = given.is_string() ? Json{{"content", given}} : given;
    const auto content = token.at("content").get<std::string>();
    const auto id = vocabulary_.emplace(content, vocabulary_.size()).first->get<std::int64_t>();
    token["id"] = id;
    added_[id].update(token);
    return id;
  }

  std::filesystem::path folder_;
  std::filesystem::path file_;  // the one opened last, which errors name
  Json vocabulary_;
  std::map<std::int64_t, Json> added_;
};

}  // namespace

absl::StatusOr<Bpe> ReadTokenizer(const std::filesystem::path& path) {
  std::error_code ignored;
  const bool is_folder = is_directory(path, ignored);
  const std::filesystem::path file = is_folder ? path / "tokenizer.json" : path;
  if (!is_folder || IsListed(file)) {
    UELU_ASSIGN_OR_RETURN(const std::string json, ReadTokenizerText(file));
    return ParseTokenizer(json, file);
  }
  const bool has_vocabulary = IsListed(path / "vocab.json");
  const bool has_merges = IsListed(path / "merges.txt");
  if (has_vocabulary && has_merges) return Gpt2Files(path).Read();
  if (has_vocabulary || has_merges) {
    return Invalid(path.string(), " has ", has_merges ? "merges.txt" : "vocab.json", " but no ",
                   has_merges ? "vocab.json" : "merges.txt", "; add that, or a tokenizer.json");
  }
  for (const char* other :
       {"tokenizer.model", "spiece.model", "sentencepiece.bpe.model", "tekken.json", "vocab.txt"}) {
    if (IsListed(path / other))
      return Invalid((path / other).string(), " is in a format that is not read; ",
                     HowToConvert(path));
  }
  return NotFound(path.string(), " has no tokenizer.json, and no vocab.json with merges.txt");
}

}  // namespace uelu::data
