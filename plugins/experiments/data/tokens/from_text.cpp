// Token ids from a corpus of text, by way of the cache.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <dlfcn.h>

#include <filesystem>
#include <utility>

#include "plugins/experiments/data/memo.hpp"
#include "plugins/experiments/data/progress.hpp"
#include "plugins/experiments/data/text/spread.hpp"
#include "plugins/experiments/data/tokens/cache.hpp"
#include "plugins/experiments/data/tokens/held_out.hpp"
#include "plugins/experiments/data/tokens/sources.hpp"
#include "sdk/base/digest.hpp"
#include "sdk/base/status.hpp"

namespace uelu::data {
namespace {

// All that a run needs to know of a corpus, besides its ids.
struct CorpusFacts {
  static CorpusFacts Of(const Memo::Facts& facts) {
    return {facts.at("digest"),
            facts.at("description"),
            facts.at("name"),
            static_cast<std::uint32_t>(std::stoul(facts.at("flags"))),
            facts.at("has_validation") == "1",
            facts.at("has_test") == "1",
            absl::StrSplit(facts.at("notices"), '\0', absl::SkipEmpty())};
  }
  Memo::Facts ForMemo() const {
    return {{"digest", digest},
            {"description", description},
            {"name", name},
            {"flags", absl::StrCat(flags)},
            {"has_validation", absl::StrCat(has_validation)},
            {"has_test", absl::StrCat(has_test)},
            {"notices", absl::StrJoin(notices, std::string(1, '\0'))}};
  }

  std::string digest;  // of its texts
  std::string description;
  std::string name;
  std::uint32_t flags;
  bool has_validation;
  bool has_test;
  std::vector<std::string> notices;
};

double TestFraction(const Settings& settings) {
  return settings.Path("test_text_file").empty() ? settings.Number("test_fraction") : 0;
}

// The memo's key includes the stamp of this library, since another build of uelu may read the same
// files differently.
Memo MemoOfCorpus(const Request& request) {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&MemoOfCorpus), &library);
  std::string question = "corpus " + StampOf({library.dli_fname}).digest;
  for (const Setting& setting : TokenDataSettings()) {
    const Value& value = *request.settings.Find(setting.name());
    absl::StrAppend(&question, "\n", value.text, " ", value.integer, " ",
                    absl::StrFormat("%a", value.number));
  }
  return {request, PathsOfCorpus(request), question};
}

// Holds out the validation and test text if `split` is "spread", and then hashes each text.
absl::StatusOr<CorpusFacts> SplitAndDigest(Corpus& corpus, const Settings& settings,
                                           const Host& host) {
  if (SettledSplit(settings) == "spread") {
    const double test = TestFraction(settings);
    const double validation =
        corpus.validation ? 0 : (1 - test) * (1 - settings.Number("train_fraction"));
    UELU_RETURN_IF_ERROR(HoldOutAllThrough(validation, test, corpus));
  }
  const Progress progress = ProgressTo(host, "fingerprint the text", "byte");
  UELU_ASSIGN_OR_RETURN(std::string digest, DigestOf(corpus.train, progress));
  for (const auto& [prefix, text] : {std::pair{"", &corpus.validation}, {" test ", &corpus.test}}) {
    if (!*text) continue;
    UELU_ASSIGN_OR_RETURN(const std::string of_text, DigestOf(**text, progress));
    absl::StrAppend(&digest, prefix, of_text);
  }
  return CorpusFacts{digest,
                     corpus.description,
                     corpus.name,
                     corpus.flags,
                     corpus.validation.has_value(),
                     corpus.test.has_value(),
                     corpus.notices};
}

// Holds out the end for the splits that the corpus lacks, and describes the result.
TokenData Complete(TokenData data, const CorpusFacts& corpus, const Settings& settings) {
  const std::int64_t test =
      corpus.has_test ? 0 : CountBeyond(1 - TestFraction(settings), data.train.size());
  const std::int64_t validation =
      corpus.has_validation
          ? 0
          : CountBeyond(settings.Number("train_fraction"), data.train.size() - test);
  HoldOutTheEnd(validation, test, data);

  const bool has_test = TestFraction(settings) > 0 || corpus.has_test;
  const std::string tested = has_test ? absl::StrCat(", ", data.test.size(), " test") : "";
  data.dataset = {
      Sha256Of(absl::StrCat("text ", corpus.digest, " ", data.train.size(), tested, " ",
                            data.tokenizer.json)),
      absl::StrCat(corpus.description, "; ", data.train.size(), " training", tested, " and ",
                   data.validation.size(), " validation tokens of ", data.vocabulary,
                   data.tokenizer.json.empty() ? " characters" : " BPE types"),
      corpus.flags | (has_test ? UELU_DATASET_HAS_TEST_SPLIT : 0)};
  data.corpus_name = corpus.name;
  return data;
}

}  // namespace

absl::StatusOr<TokenData> LoadFromText(const Encoding& encoding, const Request& request,
                                       const Host& host) {
  const TokenCache cache(request, host);
  const auto key_of = [of_encoding = encoding.Key()](const CorpusFacts& corpus) {
    return Sha256Of(absl::StrCat("tokens 2 ", corpus.digest, " ", of_encoding));
  };
  const Memo memo = MemoOfCorpus(request);
  if (const std::optional<Memo::Facts> recalled = memo.Recall()) {
    const CorpusFacts facts = CorpusFacts::Of(*recalled);
    if (absl::StatusOr<TokenData> data = cache.Find(key_of(facts)); data.ok()) {
      for (const std::string& notice : facts.notices) NoticeOnce(request, host, notice);
      return Complete(*std::move(data), facts, request.settings);
    }
  }

  UELU_ASSIGN_OR_RETURN(Corpus corpus, ReadCorpus(request, host));
  UELU_ASSIGN_OR_RETURN(const CorpusFacts facts, SplitAndDigest(corpus, request.settings, host));
  UELU_ASSIGN_OR_RETURN(TokenData data, cache.Get(key_of(facts), corpus, encoding));
  if ((corpus.flags & UELU_DATASET_SYNTHETIC) == 0) memo.Keep(facts.ForMemo());
  return Complete(std::move(data), facts, request.settings);
}

}  // namespace uelu::data
