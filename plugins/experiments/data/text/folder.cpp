#include "plugins/experiments/data/text/folder.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <cstring>

#include "plugins/experiments/data/text/contents.hpp"
#include "plugins/experiments/data/text/record.hpp"
#include "sdk/base/status.hpp"

namespace uelu::data {
namespace {

namespace fs = std::filesystem;

// What Hugging Face's hub and save_to_disk, Kaggle and Spark put beside the data.
bool DescribesTheData(const fs::path& file) {
  constexpr std::array kNames = {"dataset_info.json", "dataset_infos.json",    "dataset_dict.json",
                                 "state.json",        "dataset-metadata.json", "_SUCCESS"};
  constexpr std::array kStems = {"readme", "license", "licence", "citation"};
  return IsAmong(file.filename().string(), kNames) ||
         (IsAmong(file.stem().string(), kStems) &&
          HasExtension(file, {"", ".md", ".txt", ".rst", ".cff", ".bib"}));
}

bool IsNamedAsTable(const fs::path& file) {
  return HasExtension(file, {".parquet", ".arrow", ".csv", ".tsv", ".json", ".jsonl", ".ndjson"});
}

bool IsNamedAsData(const fs::path& file) {
  return IsNamedAsTable(file) || HasExtension(file, {".txt", ".raw", ".tokens", ".zip", ".tar"});
}

// Adds the files under `root / within`. `above` has the real paths of the folders that hold it.
absl::Status ListVisibleFiles(const fs::path& root, const fs::path& within,
                              std::vector<fs::path> above, std::vector<fs::path>& files) {
  const fs::path real = fs::canonical(root / within);
  if (std::ranges::count(above, real) > 0) {
    return Invalid((root / within).string(), " leads back to ", real.string(),
                   ", which holds it; remove the link that makes this loop");
  }
  above.push_back(real);
  for (const fs::directory_entry& entry : fs::directory_iterator(root / within)) {
    const fs::path name = within / entry.path().filename();
    if (IsHidden(name)) continue;
    if (entry.is_directory()) {
      UELU_RETURN_IF_ERROR(ListVisibleFiles(root, name, above, files));
    } else {
      files.push_back(name);
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<fs::path>> VisibleFilesIn(const fs::path& folder) try {
  std::vector<fs::path> files;
  UELU_RETURN_IF_ERROR(ListVisibleFiles(folder, {}, {}, files));
  std::ranges::sort(files, [](const fs::path& a, const fs::path& b) {
    return strverscmp(a.c_str(), b.c_str()) < 0;
  });
  return files;
} catch (const fs::filesystem_error& error) {
  return Invalid("cannot list all of ", folder.string(), ": ", error.code().message());
}

absl::StatusOr<std::vector<fs::path>> CorpusFilesIn(const fs::path& folder,
                                                    const TextOptions& options) {
  UELU_ASSIGN_OR_RETURN(std::vector<fs::path> all, VisibleFilesIn(folder));
  std::vector<fs::path> files;
  std::vector<std::string> descriptions;
  for (const fs::path& file : all) {
    if (DescribesTheData(file)) {
      descriptions.push_back(file.string());
    } else {
      files.push_back(file);
    }
  }
  if (options.plain || descriptions.empty() || files.empty()) return all;

  if (const auto other = std::ranges::find_if_not(files, IsNamedAsData); other != files.end()) {
    const auto table = std::ranges::find_if(files, IsNamedAsTable);
    // Among pages or source files, a README is one more of them.
    if (table == files.end()) return all;
    return Invalid(folder.string(), " holds tables, such as ", table->string(),
                   ", beside files that may not be part of the corpus, such as ", other->string(),
                   "; give a folder of the data alone, or set plain_text = true to train on every "
                   "file as it is");
  }
  constexpr std::size_t kMostNamed = 5;
  const auto named = std::span(descriptions).first(std::min(descriptions.size(), kMostNamed));
  options.notice(absl::StrCat(folder.string(),
                              ": what describes the data is left out: ", absl::StrJoin(named, ", "),
                              named.size() < descriptions.size() ? " and more" : ""));
  return files;
}

}  // namespace uelu::data
