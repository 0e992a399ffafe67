#include "plugins/experiments/data/tokens.hpp"

#include <absl/strings/str_cat.h>

#include <filesystem>
#include <optional>
#include <utility>

#include "plugins/experiments/data/bpe/bpe.hpp"
#include "plugins/experiments/data/progress.hpp"
#include "plugins/experiments/data/text/corpus.hpp"
#include "plugins/experiments/data/text/spread.hpp"
#include "plugins/experiments/data/token_cache.hpp"
#include "sdk/base/digest.hpp"
#include "sdk/base/status.hpp"
#include "sdk/base/suggest.hpp"
#include "sdk/base/unicode.hpp"

namespace uelu::data {
namespace {

constexpr char32_t kCodePoints = 0x110000;

std::vector<std::string> EncodingKeywords() { return {"char", "bpe8k", "bpe16k"}; }

// A BPE to train, or one that the user gave. With neither, each character is a token.
struct Encoding {
  std::uint16_t vocabulary_to_train = 0;
  std::optional<Bpe> given{};
};

absl::StatusOr<Encoding> ResolveEncoding(const std::string& setting) {
  if (setting == "char") return Encoding{};
  if (setting == "bpe8k") return Encoding{8000};
  if (setting == "bpe16k") return Encoding{16000};

  absl::StatusOr<Bpe> bpe = ReadTokenizer(setting);
  if (absl::IsNotFound(bpe.status()) && !std::filesystem::is_directory(setting)) {
    const std::string typed = std::filesystem::path(setting).filename();
    return NotFound("encoding must be a keyword or the path of a tokenizer.json or its folder, ",
                    "and there is no ", setting,
                    typed == "gpt2" ? "; give the path of GPT-2's tokenizer.json"
                                    : Suggestion(typed, EncodingKeywords()));
  }
  UELU_RETURN_IF_ERROR(bpe.status());
  return Encoding{0, *std::move(bpe)};
}

std::vector<TokenId> CodePoints(std::string_view text) {
  std::vector<TokenId> code_points;
  code_points.reserve(text.size());
  for (std::size_t position = 0; position < text.size();) {
    code_points.push_back(static_cast<TokenId>(NextCodePoint(text, position).value()));
  }
  return code_points;
}

// The vocabulary is the sorted distinct code points of all the texts.
TokenData TokeniseCharacters(const Corpus& corpus) {
  TokenData data;
  data.train = CodePoints(corpus.train);
  if (corpus.validation) data.validation = CodePoints(*corpus.validation);
  if (corpus.test) data.test = CodePoints(*corpus.test);

  std::vector<TokenId> ids(kCodePoints, -1);
  for (const auto* split : {&data.train, &data.validation, &data.test}) {
    for (const TokenId code_point : *split) ids[code_point] = 0;
  }
  for (char32_t code_point = 0; code_point < kCodePoints; ++code_point) {
    if (ids[code_point] < 0) continue;
    ids[code_point] = static_cast<TokenId>(data.token_bytes.size());
    std::string bytes;
    AppendCodePoint(code_point, bytes);
    data.token_bytes.push_back(static_cast<std::int32_t>(bytes.size()));
    data.alphabet += bytes;
  }
  for (auto* split : {&data.train, &data.validation, &data.test}) {
    for (TokenId& token : *split) token = ids[token];
  }
  return data;
}

absl::StatusOr<TokenData> TokeniseBytePairs(const Corpus& corpus, Encoding encoding,
                                            const Host& host) {
  std::optional<Bpe>& bpe = encoding.given;
  if (!bpe) {
    UELU_ASSIGN_OR_RETURN(bpe, TrainBpe(corpus.train, encoding.vocabulary_to_train,
                                        ProgressTo(host, "train the tokenizer", "byte")));
  }
  TokenData data;
  const Progress progress = ProgressTo(host, "encode the text", "byte");
  UELU_ASSIGN_OR_RETURN(data.train, Encode(*bpe, corpus.train, progress));
  if (corpus.validation) {
    UELU_ASSIGN_OR_RETURN(data.validation, Encode(*bpe, *corpus.validation, progress));
  }
  if (corpus.test) {
    UELU_ASSIGN_OR_RETURN(data.test, Encode(*bpe, *corpus.test, progress));
  }
  for (const std::string& token : bpe->tokens) {
    data.token_bytes.push_back(static_cast<std::int32_t>(token.size()));
  }
  data.tokenizer_json = ToJson(*bpe);
  return data;
}

absl::StatusOr<TokenData> Tokenise(const Corpus& corpus, const std::string& text_digest,
                                   Encoding encoding, const Request& request, const Host& host) {
  if (encoding.vocabulary_to_train == 0 && !encoding.given) return TokeniseCharacters(corpus);
  if ((corpus.flags & UELU_DATASET_SYNTHETIC) != 0 || request.data_dir.empty()) {
    return TokeniseBytePairs(corpus, std::move(encoding), host);
  }

  const std::string key =
      Sha256Of(absl::StrCat("tokens 1 ", text_digest, " ", encoding.vocabulary_to_train, " ",
                            encoding.given ? ToJson(*encoding.given) : ""));
  const auto entry = std::filesystem::path(request.data_dir) / "tokens" / key;
  if (std::optional<TokenData> cached = ReadCachedTokens(entry)) return *std::move(cached);
  UELU_ASSIGN_OR_RETURN(TokenData data, TokeniseBytePairs(corpus, std::move(encoding), host));
  if (const absl::Status status = WriteCachedTokens(entry, data); !status.ok()) {
    NoticeOnce(request, host,
               absl::StrCat(status.message(), "; each run will tokenise the text for itself"));
  }
  return data;
}

// Cuts the training tokens down to that share of them, and returns the rest.
std::vector<TokenId> HoldOutTheEnd(double share_kept, std::vector<TokenId>& train) {
  const auto kept = static_cast<std::ptrdiff_t>(share_kept * static_cast<double>(train.size()));
  std::vector<TokenId> end(train.begin() + kept, train.end());
  train.resize(kept);
  return end;
}

}  // namespace

std::vector<Setting> TokenDataSettings() {
  std::vector<std::string> datasets;
  for (const TextDataset& dataset : TextDatasets()) datasets.push_back(dataset.name);
  datasets.emplace_back("synthetic");
  return {
      Setting::Text("dataset", "tinyshakespeare", "The corpus, unless train_text_file is set")
          .OneOf(datasets),
      Setting::Path("encoding", "char",
                    "Characters, a BPE to train, or a tokenizer.json or its folder")
          .OneOf(EncodingKeywords()),
      Setting::Path("train_text_file", "", "Your own corpus: text, JSON, CSV, Parquet or a folder"),
      Setting::Path("val_text_file", "", "Your own validation text, with train_text_file"),
      Setting::Text("text_column", "", "The column or field of those files, if it is not \"text\""),
      Setting::Number("train_fraction", 0.9, "The tokens that train, if there is only one text")
          .Above(0)
          .Below(1),
      Setting::Path("test_text_file", "", "A test text, which then decides in place of validation"),
      Setting::Number("test_fraction", 0,
                      "With no such file, the share of the training text to test on")
          .AtLeast(0)
          .Below(1),
      Setting::Text("split", "end",
                    "Hold out the text's end; or documents or paragraphs from all through it")
          .OneOf({"end", "spread"}),
      Setting::Integer("max_train_stories", 50'000, "TinyStories' training stories; 0 for all")
          .AtLeast(0),
      Setting::Integer("max_val_stories", 5'000, "TinyStories' validation stories; 0 for all")
          .AtLeast(0),
  };
}

absl::StatusOr<TokenData> LoadTokens(const Request& request, const Host& host) {
  UELU_ASSIGN_OR_RETURN(Encoding encoding, ResolveEncoding(request.settings.Path("encoding")));
  const bool has_test_file = !request.settings.Path("test_text_file").empty();
  const double test_fraction = has_test_file ? 0 : request.settings.Number("test_fraction");
  UELU_ASSIGN_OR_RETURN(Corpus corpus, ReadCorpus(request, host));
  const double train_fraction = request.settings.Number("train_fraction");
  if (request.settings.Text("split") == "spread") {
    HoldOutAllThrough(corpus.validation ? 0 : (1 - test_fraction) * (1 - train_fraction),
                      test_fraction, corpus);
  }
  const std::string text_digest =
      absl::StrCat(Sha256Of(corpus.train), corpus.validation ? Sha256Of(*corpus.validation) : "",
                   corpus.test ? " test " + Sha256Of(*corpus.test) : "");
  UELU_ASSIGN_OR_RETURN(TokenData data,
                        Tokenise(corpus, text_digest, std::move(encoding), request, host));
  if (test_fraction > 0 && !corpus.test) data.test = HoldOutTheEnd(1 - test_fraction, data.train);
  if (!corpus.validation) {
    data.validation = HoldOutTheEnd(train_fraction, data.train);
  }

  const bool has_test = test_fraction > 0 || corpus.test;
  const std::string tested = has_test ? absl::StrCat(", ", data.test.size(), " test") : "";
  data.dataset = {
      Sha256Of(absl::StrCat("text ", text_digest, " ", data.train.size(), tested, " ",
                            data.tokenizer_json)),
      absl::StrCat(corpus.description, "; ", data.train.size(), " training", tested, " and ",
                   data.validation.size(), " validation tokens of ", data.token_bytes.size(),
                   data.tokenizer_json.empty() ? " characters" : " BPE types"),
      corpus.flags | (has_test ? UELU_DATASET_HAS_TEST_SPLIT : 0)};
  data.corpus_name = corpus.name;
  return data;
}

}  // namespace uelu::data
