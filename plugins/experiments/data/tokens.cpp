#include "plugins/experiments/data/tokens.hpp"

#include <uelu/abi/ext/settled.h>

#include "plugins/experiments/data/catalog.hpp"
#include "plugins/experiments/data/tokens/sources.hpp"
#include "sdk/base/status.hpp"

namespace uelu::data {

std::vector<Setting> TokenDataSettings() {
  std::vector<std::string> datasets;
  for (const TextDataset& dataset : TextDatasets()) datasets.push_back(dataset.name);
  datasets.emplace_back("synthetic");
  return {
      Setting::Text("dataset", "tinyshakespeare", "The corpus, unless train_text_file is set")
          .OneOf(datasets),
      Setting::Path("encoding", "char",
                    "Characters, a BPE to train, or a tokenizer.json or its folder")
          .OneOf(Encoding::Keywords()),
      Setting::Path("train_text_file", "",
                    "Your own corpus: text, JSON, CSV, Parquet, .bin tokens or a folder"),
      Setting::Path("val_text_file", "", "Your own validation text, with train_text_file"),
      // These two are not part of a run's identity, since the data's fingerprint covers their
      // effect.
      Setting::Text("text_column", "", "The column or field of those files, if it is not \"text\"")
          .NotIdentity(),
      Setting::Bool("plain_text", false, "Train on those files as they are, even if JSON or CSV")
          .NotIdentity(),
      Setting::Number("train_fraction", 0.9, "The tokens that train, if there is only one text")
          .Above(0)
          .Below(1),
      Setting::Path("test_text_file", "", "A test text, which then decides in place of validation"),
      Setting::Number("test_fraction", 0,
                      "With no such file, the share of the training text to test on")
          .AtLeast(0)
          .Below(1),
      Setting::Text(
          "split", "auto",
          "Hold out the end, or pieces from all through the text; auto spreads in your own")
          .OneOf({"auto", "end", "spread"})
          .With(UELU_SETTING_SETTLED_ONCE),
      Setting::Integer("max_train_stories", 50'000, "TinyStories' training stories; 0 for all")
          .AtLeast(0),
      Setting::Integer("max_val_stories", 5'000, "TinyStories' validation stories; 0 for all")
          .AtLeast(0),
      Setting::Integer("vocab_size", 0,
                       "Of token files; 0 for the tokenizer's, or the largest id plus one")
          .AtLeast(0)
          .AtMost(kMostVocabulary),
      Setting::Integer("max_held_out_tokens", 10'485'760,
                       "Of token files: most validation tokens, and most test tokens; 0 for all")
          .AtLeast(0),
  };
}

std::string SettledSplit(const Settings& settings) {
  if (settings.Text("split") != "auto") return settings.Text("split");
  return settings.Path("train_text_file").empty() ? "end"
                                                  : "spread";  // the paper holds out the end
}

absl::StatusOr<TokenData> LoadTokens(const Request& request, const Host& host) {
  UELU_ASSIGN_OR_RETURN(const Encoding encoding,
                        Encoding::OfSetting(request.settings.Path("encoding")));
  UELU_ASSIGN_OR_RETURN(const Shards shards, FindShards(request.settings));
  if (shards.train.empty() && request.settings.Integer("vocab_size") != 0)
    return Invalid(
        "vocab_size is for token files, and train_text_file names none; for text, encoding decides "
        "the vocabulary");
  absl::StatusOr<TokenData> data = shards.train.empty()
                                       ? LoadFromText(encoding, request, host)
                                       : LoadFromShards(shards, encoding, request, host);
  if (data.ok()) data->train.ExpectScatteredReads();
  return data;
}

}  // namespace uelu::data
