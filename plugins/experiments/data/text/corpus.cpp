#include "plugins/experiments/data/text/corpus.hpp"

#include <absl/functional/function_ref.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "plugins/experiments/data/download/download.hpp"
#include "plugins/experiments/data/progress.hpp"
#include "plugins/experiments/data/synthetic.hpp"
#include "plugins/experiments/data/text/folder.hpp"
#include "plugins/experiments/data/text/forms.hpp"
#include "plugins/experiments/data/text/spool.hpp"
#include "sdk/base/status.hpp"

namespace uelu::data {
namespace {

namespace fs = std::filesystem;

constexpr char kTrainLimit[] = "max_train_stories";
constexpr char kValidationLimit[] = "max_val_stories";

struct SplitText {
  TextSource text;
  std::string extent;  // such as "5000 documents"
  bool official = false;
  std::deque<std::size_t> document_starts{};
};

// A limit on stories applies only where `dataset` is TinyStories, even with the user's own files.
std::int64_t Limit(const Request& request, const char* setting) {
  return request.settings.Text("dataset") == "tinystories" ? request.settings.Integer(setting) : 0;
}

// The context for reading a corpus. It keeps the notices, so that a memo can repeat them later.
struct Reading {
  void Notice(const std::string& message) {
    notices.push_back(message);
    NoticeOnce(request, host, message);
  }
  TextOptions Options() { return {"", std::bind_front(&Reading::Notice, this)}; }
  // For the user's own files.
  TextOptions OwnOptions() {
    return {request.settings.Text("text_column"), Options().notice,
            request.settings.Bool("plain_text")};
  }

  const Request& request;
  const Host& host;
  std::vector<std::string> notices{};
};

// Spools the text that `read` gives to a joiner. `source` names it in a message.
absl::StatusOr<SplitText> Join(Layout layout, std::int64_t limit, const fs::path& source,
                               const Reading& reading,
                               absl::FunctionRef<absl::Status(Joiner&)> read) {
  Spool spool(reading.request, reading.host);
  Joiner joiner(layout, limit, std::bind_front(&Spool::Append, &spool));
  const absl::Status status = read(joiner);
  UELU_ASSIGN_OR_RETURN(TextSource text, spool.Finish());
  UELU_RETURN_IF_ERROR(status);
  if (spool.is_blank()) return Invalid(source.string() + " holds no text; remove or replace it");
  const char* unit = joiner.layout() == Layout::kWikiText ? " WikiText lines" : " documents";
  std::string extent =
      joiner.pieces() > 1 ? absl::StrCat(joiner.pieces(), unit) : absl::StrCat(text.size, " bytes");
  return SplitText{std::move(text), std::move(extent), /*official=*/false,
                   joiner.TakeDocumentStarts()};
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
absl::StatusOr<bool> ReadShards(const TextSplit& split, const fs::path& folder, Reading& reading,
                                Joiner& joiner) {
  bool official = true;
  for (const RemoteFile& shard : split.shards) {
    // If a shard is the user's own, no official shard is downloaded to follow it.
    if (joiner.full() || (!official && !IsPresent(folder / shard.name))) break;
    UELU_ASSIGN_OR_RETURN(const fs::path path,
                          Obtain(shard, reading.request, reading.host, OtherWays(split, folder)));
    UELU_RETURN_IF_ERROR(ReadText(path, reading.Options(), joiner));
    official = official && IsOfficial(path, shard);
  }
  return official;
}

absl::StatusOr<SplitText> ReadSplit(const TextSplit& split, Layout layout, std::int64_t limit,
                                    Reading& reading) {
  const fs::path place = PlaceOf(split.shards.front(), reading.request);
  const fs::path folder = place.parent_path();
  UELU_ASSIGN_OR_RETURN(const std::vector<std::string> substitutes, FindSubstitutes(split, folder));
  const fs::path first = substitutes.empty() ? place : folder / substitutes.front();
  bool official = false;
  const auto read = [&](Joiner& joiner) -> absl::Status {
    if (substitutes.empty()) {
      UELU_ASSIGN_OR_RETURN(official, ReadShards(split, folder, reading, joiner));
      return absl::OkStatus();
    }
    for (const std::string& name : substitutes)
      UELU_RETURN_IF_ERROR(ReadText(folder / name, reading.Options(), joiner));
    official = (joiner.full() || split.shards.size() == 1) && substitutes.size() == 1 &&
               IsOfficial(first, split.shards.front());
    return absl::OkStatus();
  };
  UELU_ASSIGN_OR_RETURN(SplitText text, Join(layout, limit, first, reading, read));
  if (!official && !split.text_sha256.empty()) {
    UELU_ASSIGN_OR_RETURN(const std::string digest, DigestOf(text.text));
    official = digest == split.text_sha256;
  }
  text.official = official;
  if (!official) {
    reading.Notice(absl::StrCat(first.string(), " is not known to match the official ",
                                split.shards.front().name, "; the results will say so"));
  }
  return text;
}

// The text files at a path, by their device and inode, which links share.
using FilesByInode = std::map<std::pair<dev_t, ino_t>, fs::path>;

absl::StatusOr<FilesByInode> TextFilesAt(const fs::path& path, TextOptions options) {
  std::vector<fs::path> files = {path};
  if (std::error_code ignored; fs::is_directory(path, ignored)) {
    options.notice = [](const std::string&) {};
    UELU_ASSIGN_OR_RETURN(files, CorpusFilesIn(path, options));
    for (fs::path& file : files) file = path / file;
  }
  FilesByInode by_inode;
  for (const fs::path& file : files) {
    struct stat status{};
    if (stat(file.c_str(), &status) == 0 && status.st_size > 0)
      by_inode.emplace(std::pair(status.st_dev, status.st_ino), file);
  }
  return by_inode;
}

// Refuses a held-out file that is also a training file. The same path in both settings is allowed,
// since that is how a user scores a checkpoint on one text.
absl::Status RequireOutsideTraining(const char* setting, Reading& reading) {
  const fs::path training = reading.request.settings.Path("train_text_file");
  const fs::path held_out = reading.request.settings.Path(setting);
  if (std::error_code ignored; held_out.empty() || fs::equivalent(training, held_out, ignored))
    return absl::OkStatus();
  UELU_ASSIGN_OR_RETURN(const FilesByInode trained, TextFilesAt(training, reading.OwnOptions()));
  UELU_ASSIGN_OR_RETURN(const FilesByInode scored, TextFilesAt(held_out, reading.OwnOptions()));
  for (const auto& [inode, file] : scored) {
    if (!trained.contains(inode)) continue;
    return Invalid(
        file.string(), " is part of both train_text_file and ", setting,
        ", so the model would be scored on text that it trained on; give each its own files");
  }
  return absl::OkStatus();
}

absl::StatusOr<SplitText> ReadOwnFile(const char* setting, const char* limit, Reading& reading) {
  const fs::path path = reading.request.settings.Path(setting);
  return Join(Layout::kByContent, Limit(reading.request, limit), path, reading,
              [&](Joiner& joiner) { return ReadText(path, reading.OwnOptions(), joiner); });
}

absl::StatusOr<Corpus> ReadOwnFiles(Reading& reading) {
  const Settings& settings = reading.request.settings;
  for (const char* setting : {"val_text_file", "test_text_file"})
    UELU_RETURN_IF_ERROR(RequireOutsideTraining(setting, reading));
  UELU_ASSIGN_OR_RETURN(SplitText train, ReadOwnFile("train_text_file", kTrainLimit, reading));
  std::optional<SplitText> validation;
  if (!settings.Path("val_text_file").empty()) {
    UELU_ASSIGN_OR_RETURN(validation, ReadOwnFile("val_text_file", kValidationLimit, reading));
  }
  Corpus corpus = Assemble("the user's own text", std::move(train), std::move(validation));
  corpus.flags = 0;  // it stands in for no dataset, so it is not unofficial
  corpus.name = NameOfOwnCorpus(settings);
  corpus.notices = reading.notices;
  return corpus;
}

absl::StatusOr<Corpus> ReadTrainingCorpus(const Request& request, const Host& host) {
  Reading reading{request, host};
  if (!request.settings.Path("train_text_file").empty()) return ReadOwnFiles(reading);
  if (!request.settings.Path("val_text_file").empty())
    return Invalid("val_text_file is set without train_text_file; set both");
  const std::string name = request.settings.Text("dataset");
  if (name == "synthetic") {
    static const std::string kText = SyntheticText();
    return Corpus{TextSource::Of(kText), {}, "synthetic text", UELU_DATASET_SYNTHETIC};
  }
  const auto dataset = std::ranges::find(TextDatasets(), name, &TextDataset::name);
  if (dataset == TextDatasets().end()) return Invalid("\"", name, "\" is not a dataset of text");
  return ReadDataset(*dataset, request, host);
}

absl::StatusOr<bool> AreSameText(const TextSource& one, const TextSource& other) {
  if (one.size != other.size) return false;
  UELU_ASSIGN_OR_RETURN(const std::string of_one, DigestOf(one));
  UELU_ASSIGN_OR_RETURN(const std::string of_other, DigestOf(other));
  return of_one == of_other;
}

}  // namespace

std::vector<fs::path> PathsOfCorpus(const Request& request) {
  const Settings& settings = request.settings;
  std::vector<fs::path> paths = {settings.Path("train_text_file"), settings.Path("val_text_file"),
                                 settings.Path("test_text_file")};
  const auto dataset =
      std::ranges::find(TextDatasets(), settings.Text("dataset"), &TextDataset::name);
  if (paths.front().empty() && dataset != TextDatasets().end())
    paths.front() = PlaceOf(dataset->train.shards.front(), request).parent_path();
  return paths;
}

std::string NameOfOwnCorpus(const Settings& settings) {
  const fs::path path = settings.Path("train_text_file");
  return (path.has_filename() ? path : path.parent_path()).filename();
}

absl::StatusOr<Corpus> ReadDataset(const TextDataset& dataset, const Request& request,
                                   const Host& host) {
  Reading reading{request, host};
  const auto read = [&](const TextSplit& split, const char* limit) {
    return ReadSplit(split, dataset.layout, Limit(request, limit), reading);
  };
  UELU_ASSIGN_OR_RETURN(SplitText train, read(dataset.train, kTrainLimit));
  std::optional<SplitText> validation;
  if (!dataset.validation.shards.empty()) {
    UELU_ASSIGN_OR_RETURN(validation, read(dataset.validation, kValidationLimit));
  }
  Corpus corpus = Assemble(dataset.title, std::move(train), std::move(validation));
  corpus.name = dataset.title;
  corpus.notices = reading.notices;
  if (corpus.flags != 0) corpus.description += " (not verified as the official files)";
  return corpus;
}

absl::StatusOr<Corpus> ReadCorpus(const Request& request, const Host& host) {
  UELU_ASSIGN_OR_RETURN(Corpus corpus, ReadTrainingCorpus(request, host));
  if (request.settings.Path("test_text_file").empty()) return corpus;
  Reading reading{request, host, corpus.notices};
  UELU_ASSIGN_OR_RETURN(SplitText test, ReadOwnFile("test_text_file", kValidationLimit, reading));
  for (const TextSource& other : corpus.Texts()) {
    UELU_ASSIGN_OR_RETURN(const bool is_same, AreSameText(test.text, other));
    if (is_same)
      return Invalid(
          "test_text_file has the same text as another split; give text that is used for nothing "
          "else");
  }
  corpus.test = std::move(test.text);
  corpus.notices = reading.notices;
  return corpus;
}

}  // namespace uelu::data
