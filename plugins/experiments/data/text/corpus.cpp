#include "plugins/experiments/data/text/corpus.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <fnmatch.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "plugins/experiments/data/download/download.hpp"
#include "plugins/experiments/data/progress.hpp"
#include "plugins/experiments/data/synthetic.hpp"
#include "plugins/experiments/data/text/forms.hpp"
#include "sdk/base/digest.hpp"
#include "sdk/base/status.hpp"

namespace uelu::data {
namespace {

namespace fs = std::filesystem;

constexpr char kTrainLimit[] = "max_train_stories";
constexpr char kValidationLimit[] = "max_val_stories";

struct SplitText {
  std::string text;
  std::string extent;  // such as "5000 documents"
  bool official = false;
  std::deque<std::size_t> document_starts{};
};

// A limit on stories applies only where `dataset` is TinyStories, even with the user's own files.
std::int64_t Limit(const Request& request, const char* setting) {
  return request.settings.Text("dataset") == "tinystories" ? request.settings.Integer(setting) : 0;
}

TextOptions OptionsOf(const Request& request, const Host& host, std::string column = "") {
  return {std::move(column),
          [&](const std::string& message) { NoticeOnce(request, host, message); }};
}

Joiner::Sink AppendingTo(std::string& text) {
  return [&text](std::string_view part) {
    text += part;
    return true;
  };
}

absl::StatusOr<SplitText> Finish(Joiner joiner, std::string& text, const fs::path& source) {
  const std::int64_t pieces = joiner.pieces();
  const char* unit = joiner.layout() == Layout::kWikiText ? " WikiText lines" : " documents";
  SplitText split{.text = "", .extent = "", .document_starts = joiner.TakeDocumentStarts()};
  split.text = std::move(text);
  if (IsBlank(split.text)) return Invalid(source.string() + " holds no text; remove or replace it");
  split.extent =
      pieces > 1 ? absl::StrCat(pieces, unit) : absl::StrCat(split.text.size(), " bytes");
  return split;
}

Corpus Assemble(std::string_view title, SplitText train, std::optional<SplitText> validation) {
  Corpus corpus{std::move(train.text), {}, absl::StrCat(title, ", ", train.extent)};
  corpus.document_starts = std::move(train.document_starts);
  if (!train.official) corpus.flags = UELU_DATASET_UNOFFICIAL;
  if (validation) {
    corpus.validation = std::move(validation->text);
    absl::StrAppend(&corpus.description, " for training and ", validation->extent,
                    " for validation");
    if (!validation->official) corpus.flags = UELU_DATASET_UNOFFICIAL;
  }
  return corpus;
}

std::vector<std::string> Matching(const fs::path& folder, const std::string& pattern) {
  std::vector<std::string> names;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename().string();
    if (fnmatch(pattern.c_str(), name.c_str(), FNM_CASEFOLD | FNM_PERIOD) == 0) {
      names.push_back(name);
    }
  }
  std::ranges::sort(names);
  return names;
}

// The files that the user has in place of the official ones: one, or Parquet shards.
absl::StatusOr<std::vector<std::string>> FindSubstitutes(const TextSplit& split,
                                                         const fs::path& folder) {
  if (IsPresent(folder / split.shards.front().name)) return std::vector<std::string>();
  for (const std::string& pattern : split.patterns) {
    std::vector<std::string> names = Matching(folder, pattern);
    std::erase_if(names, [&split](const std::string& name) {
      return std::ranges::count(split.shards, name, &RemoteFile::name) > 0;
    });
    if (names.size() > 1 && !pattern.ends_with(".parquet")) {
      return Invalid(folder.string(), " holds ", absl::StrJoin(names, " and "),
                     "; keep one, or choose with train_text_file and val_text_file");
    }
    if (!names.empty()) return names;
  }
  return std::vector<std::string>();
}

std::string OtherWays(const TextSplit& split, const fs::path& folder) {
  std::vector<std::string> present = Matching(folder, "*");
  std::erase_if(present, [](const std::string& name) { return name.ends_with(".partial"); });
  return absl::StrCat("Or put a file named ", absl::StrJoin(split.patterns, " or "),
                      " in that folder, or set train_text_file (and, if you like, val_text_file)",
                      present.empty() ? "" : "; the folder holds ", absl::StrJoin(present, ", "));
}

// Downloads only the shards that the limit needs. Returns whether all that it read are official.
absl::StatusOr<bool> ReadShards(const TextSplit& split, const fs::path& folder,
                                const Request& request, const Host& host, Joiner& joiner) {
  bool official = true;
  for (const RemoteFile& shard : split.shards) {
    // If a shard is the user's own, no official shard is downloaded to follow it.
    if (joiner.full() || (!official && !IsPresent(folder / shard.name))) break;
    UELU_ASSIGN_OR_RETURN(const fs::path path,
                          Obtain(shard, request, host, OtherWays(split, folder)));
    UELU_RETURN_IF_ERROR(ReadText(path, OptionsOf(request, host), joiner));
    official = official && IsOfficial(path, shard);
  }
  return official;
}

absl::StatusOr<SplitText> ReadSplit(const TextSplit& split, Layout layout, std::int64_t limit,
                                    const Request& request, const Host& host) {
  std::string joined;
  Joiner joiner(layout, limit, AppendingTo(joined));
  fs::path first = PlaceOf(split.shards.front(), request);
  const fs::path folder = first.parent_path();
  UELU_ASSIGN_OR_RETURN(const std::vector<std::string> substitutes, FindSubstitutes(split, folder));
  bool official = false;
  if (substitutes.empty()) {
    UELU_ASSIGN_OR_RETURN(official, ReadShards(split, folder, request, host, joiner));
  } else {
    first = folder / substitutes.front();
    for (const std::string& name : substitutes) {
      UELU_RETURN_IF_ERROR(ReadText(folder / name, OptionsOf(request, host), joiner));
    }
    official = (joiner.full() || split.shards.size() == 1) && substitutes.size() == 1 &&
               IsOfficial(first, split.shards.front());
  }

  UELU_ASSIGN_OR_RETURN(SplitText text, Finish(std::move(joiner), joined, first));
  text.official =
      official || (!split.text_sha256.empty() && Sha256Of(text.text) == split.text_sha256);
  if (!text.official) {
    NoticeOnce(request, host,
               absl::StrCat(first.string(), " is not known to match the official ",
                            split.shards.front().name, "; the results will say so"));
  }
  return text;
}

absl::StatusOr<SplitText> ReadOwnFile(const Request& request, const Host& host, const char* setting,
                                      const char* limit) {
  const fs::path path = request.settings.Path(setting);
  std::string joined;
  Joiner joiner(Layout::kByContent, Limit(request, limit), AppendingTo(joined));
  const absl::Status status =
      ReadText(path, OptionsOf(request, host, request.settings.Text("text_column")), joiner);
  UELU_RETURN_IF_ERROR(absl::IsNotFound(status) ? At(setting, status) : status);
  return Finish(std::move(joiner), joined, path);
}

absl::StatusOr<Corpus> ReadOwnFiles(const Request& request, const Host& host) {
  UELU_ASSIGN_OR_RETURN(SplitText train,
                        ReadOwnFile(request, host, "train_text_file", kTrainLimit));
  std::optional<SplitText> validation;
  if (!request.settings.Path("val_text_file").empty()) {
    UELU_ASSIGN_OR_RETURN(validation,
                          ReadOwnFile(request, host, "val_text_file", kValidationLimit));
  }
  Corpus corpus = Assemble("the user's own text", std::move(train), std::move(validation));
  corpus.flags = 0;  // it stands in for no dataset, so it is not unofficial
  const fs::path path = request.settings.Path("train_text_file");
  corpus.name = (path.has_filename() ? path : path.parent_path()).filename();
  return corpus;
}

absl::StatusOr<Corpus> ReadTrainingCorpus(const Request& request, const Host& host) {
  if (!request.settings.Path("train_text_file").empty()) return ReadOwnFiles(request, host);
  if (!request.settings.Path("val_text_file").empty())
    return Invalid("val_text_file is set without train_text_file; set both");
  const std::string name = request.settings.Text("dataset");
  if (name == "synthetic")
    return Corpus{SyntheticText(), {}, "synthetic text", UELU_DATASET_SYNTHETIC};
  const auto dataset = std::ranges::find(TextDatasets(), name, &TextDataset::name);
  if (dataset == TextDatasets().end()) return Invalid("\"", name, "\" is not a dataset of text");
  return ReadDataset(*dataset, request, host);
}

}  // namespace

absl::StatusOr<Corpus> ReadDataset(const TextDataset& dataset, const Request& request,
                                   const Host& host) {
  const auto read = [&](const TextSplit& split, const char* limit) {
    return ReadSplit(split, dataset.layout, Limit(request, limit), request, host);
  };
  UELU_ASSIGN_OR_RETURN(SplitText train, read(dataset.train, kTrainLimit));
  std::optional<SplitText> validation;
  if (!dataset.validation.shards.empty()) {
    UELU_ASSIGN_OR_RETURN(validation, read(dataset.validation, kValidationLimit));
  }
  Corpus corpus = Assemble(dataset.title, std::move(train), std::move(validation));
  corpus.name = dataset.title;
  if (corpus.flags != 0) corpus.description += " (not verified as the official files)";
  return corpus;
}

absl::StatusOr<Corpus> ReadCorpus(const Request& request, const Host& host) {
  UELU_ASSIGN_OR_RETURN(Corpus corpus, ReadTrainingCorpus(request, host));
  if (request.settings.Path("test_text_file").empty()) return corpus;
  UELU_ASSIGN_OR_RETURN(SplitText test,
                        ReadOwnFile(request, host, "test_text_file", kValidationLimit));
  if (test.text == corpus.train || test.text == corpus.validation) {
    return Invalid(
        "test_text_file has the same text as another split; give text that is used for nothing "
        "else");
  }
  corpus.test = std::move(test.text);
  return corpus;
}

}  // namespace uelu::data
