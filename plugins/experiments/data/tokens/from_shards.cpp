// Token ids from a user's own token files.
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "plugins/experiments/data/progress.hpp"
#include "plugins/experiments/data/tokens/held_out.hpp"
#include "plugins/experiments/data/tokens/scan.hpp"
#include "plugins/experiments/data/tokens/sources.hpp"
#include "plugins/experiments/data/tokens/token_file.hpp"
#include "sdk/base/digest.hpp"
#include "sdk/base/status.hpp"

namespace uelu::data {
namespace {

namespace fs = std::filesystem;

absl::StatusOr<TokenIds> MapShards(const std::vector<fs::path>& files) {
  TokenIds ids;
  for (const fs::path& file : files) {
    UELU_ASSIGN_OR_RETURN(const TokenIds shard, MapTokenFile(file));
    ids.Append(shard);
  }
  return ids;
}

// What the ids must be below, and how to tell the user so.
struct IdLimit {
  std::int64_t vocabulary;
  std::string reason;
};

IdLimit LimitOf(const Settings& settings, const Tokenizer& tokenizer) {
  const std::int64_t given = settings.Integer("vocab_size");
  const std::int64_t known = std::ssize(tokenizer.token_bytes);
  if (known > 0 && (given == 0 || known <= given)) {
    return {known, absl::StrCat("the tokenizer ", settings.Path("encoding"), " has only ", known,
                                " tokens; give the tokenizer that made the file")};
  }
  if (given > 0)
    return {given, absl::StrCat("vocab_size is ", given, "; raise that, or check the file")};
  return {kMostVocabulary,
          absl::StrCat("a vocabulary has at most ", kMostVocabulary, " tokens; check the file")};
}

// Returns a digest of the three splits, and notes their largest id.
absl::StatusOr<std::string> ScanSplits(TokenData& data, const Request& request, const Host& host) {
  const IdLimit limit = LimitOf(request.settings, data.tokenizer);
  std::array<std::string, 3> digests;
  std::size_t index = 0;
  for (const TokenIds* ids : {&data.validation, &data.test, &data.train}) {  // the short ones first
    std::string& digest = digests[index++];
    if (ids->size() == 0) continue;
    UELU_ASSIGN_OR_RETURN(const Scan scan, ScanIds(*ids, limit.vocabulary, request, host));
    const std::string place = ids->PlaceOf(scan.place_of_largest);
    if (scan.largest_id >= limit.vocabulary)
      return Invalid(place, " has the id ", scan.largest_id, ", but ", limit.reason);
    if (scan.largest_id >= data.largest_id) {
      data.largest_id = scan.largest_id;
      data.place_of_largest = place;
    }
    digest = scan.digest;
  }
  const auto& [validation, test, train] = digests;
  if (!test.empty() && (test == validation || test == train)) {
    return Invalid(
        data.test.Files().front().string(),
        " has the same tokens as another split; test on tokens that are used for nothing else");
  }
  return absl::StrCat(train, " ", validation, " ", test);
}

std::string NamesOf(const std::vector<fs::path>& files) {
  const std::string first = files.front().filename();
  return files.size() == 1 ? first
                           : absl::StrCat(files.size(), " shards, from ", first, " to ",
                                          files.back().filename().string());
}

void TellOfShards(const Shards& shards, const Request& request, const Host& host) {
  if (std::error_code ignored; !fs::is_directory(request.settings.Path("train_text_file"), ignored))
    return;
  NoticeOnce(
      request, host,
      absl::StrCat("training on ", NamesOf(shards.train),
                   shards.validation.empty() ? "" : "; validating on " + NamesOf(shards.validation),
                   shards.test.empty() ? "" : "; testing on " + NamesOf(shards.test)));
}

}  // namespace

absl::StatusOr<TokenData> LoadFromShards(const Shards& shards, const Encoding& encoding,
                                         const Request& request, const Host& host) {
  const Settings& settings = request.settings;
  const auto capped = [most = settings.Integer("max_held_out_tokens")](std::int64_t count) {
    return most == 0 ? count : std::min(count, most);
  };
  TokenData data;
  if (encoding.given) data.tokenizer = Tokenizer::Of(*encoding.given);
  UELU_ASSIGN_OR_RETURN(data.train, MapShards(shards.train));
  for (const auto& [files, ids] :
       {std::pair{&shards.validation, &data.validation}, {&shards.test, &data.test}}) {
    UELU_ASSIGN_OR_RETURN(const TokenIds all, MapShards(*files));
    *ids = all.Slice(0, capped(all.size()));
  }
  TellOfShards(shards, request, host);
  UELU_ASSIGN_OR_RETURN(const std::string digest, ScanSplits(data, request, host));
  data.vocabulary = settings.Integer("vocab_size");
  if (data.vocabulary == 0)
    data.vocabulary = std::max(data.largest_id + 1, std::ssize(data.tokenizer.token_bytes));

  const double test_fraction = shards.test.empty() ? settings.Number("test_fraction") : 0;
  const std::int64_t test = capped(CountBeyond(1 - test_fraction, data.train.size()));
  const std::int64_t validation =
      shards.validation.empty()
          ? capped(CountBeyond(settings.Number("train_fraction"), data.train.size() - test))
          : 0;
  const std::string split = validation + test > 0 ? SettledSplit(settings) : "end";
  (split == "spread" ? HoldOutRuns : HoldOutTheEnd)(validation, test, data);

  const bool has_test = test_fraction > 0 || !shards.test.empty();
  data.dataset = {
      Sha256Of(absl::StrCat("token files ", digest, " ", split, " ", validation, " ", test, " ",
                            data.vocabulary, " ", data.tokenizer.json)),
      absl::StrCat("the user's own token files; ", data.train.size(), " training",
                   has_test ? absl::StrCat(", ", data.test.size(), " test") : "", " and ",
                   data.validation.size(), " validation tokens of ", data.vocabulary, " types"),
      has_test ? std::uint32_t{UELU_DATASET_HAS_TEST_SPLIT} : 0};
  data.corpus_name = NameOfOwnCorpus(settings);
  return data;
}

}  // namespace uelu::data
