#include "plugins/experiments/data/text/forms.hpp"

#include <absl/strings/str_cat.h>

#include <fstream>
#include <set>

#include "plugins/experiments/data/arrow/arrow_readers.hpp"
#include "plugins/experiments/data/lazy_library.hpp"
#include "plugins/experiments/data/text/contents.hpp"
#include "plugins/experiments/data/text/csv.hpp"
#include "plugins/experiments/data/text/documents.hpp"
#include "plugins/experiments/data/text/folder.hpp"
#include "plugins/experiments/data/text/json.hpp"
#include "plugins/experiments/data/text/plain.hpp"
#include "sdk/base/status.hpp"

namespace uelu::data {
namespace {

namespace fs = std::filesystem;

bool IsParquet(const fs::path& path) {
  std::string magic(5, '\0');
  std::ifstream(path, std::ios::binary).read(magic.data(), std::ssize(magic));
  return magic == "PAR1\x15" ||  // 0x15 opens the first page.
         absl::EqualsIgnoreCase(path.extension().string(), ".parquet");
}

absl::Status AddParquet(const fs::path& path, const TextOptions& options, Joiner& joiner) {
  constexpr int kRowsBetweenChecks = 1024;
  const auto& arrow = ExportOf<ArrowReaders>("libuelu_arrow.so", "kUeluArrowReaders");
  std::int64_t rows = 0;
  const RecordScan scan = [&](const ColumnNames& wanted, const RecordVisitor& visit) {
    // Unless the user has chosen, the other columns must be seen too, since they may hold the text.
    const ColumnNames read = options.column.empty() ? ColumnNames() : wanted;
    return arrow.scan_parquet(path, read, [&](Record record) -> absl::StatusOr<bool> {
      if (++rows % kRowsBetweenChecks == 0 && !joiner.SinkWantsMore())
        return absl::CancelledError();
      return visit(record);
    });
  };
  UELU_ASSIGN_OR_RETURN(const ColumnNames columns, ChooseColumns(scan, path.string(), options));
  return AddDocuments(scan, columns, path.string(), options, joiner);
}

absl::Status AddJsonOfAnotherName(const Contents& contents, const TextOptions& options,
                                  Joiner& joiner) {
  if (options.column.empty()) options.notice("it is read as JSON records");
  absl::Status status = AddJson(contents, options, joiner);
  if (!absl::IsInvalidArgument(status)) return status;
  return Invalid(status.message(),
                 ". The file opens as JSON records do; to train on it braces and all, set "
                 "plain_text = true");
}

class CorpusReader {
 public:
  CorpusReader(const TextOptions& options, Joiner& joiner, std::size_t block_bytes)
      : options_(options),
        joiner_(joiner),
        block_bytes_(block_bytes),
        of_stories_(joiner.layout() == Layout::kDocuments) {}

  absl::Status Add(const fs::path& file) {
    if (joiner_.full()) return absl::OkStatus();
    TextOptions options = options_;
    // A folder's files are mostly alike, so only the first that needs a notice gets it.
    options.notice = [&](const std::string& message) {
      if (told_.insert(message).second) options_.notice(absl::StrCat(file.string(), ": ", message));
    };
    const absl::Status status = AddByForm(file, options);
    // Only the sink cancels a reading, and its owner knows why.
    return absl::IsCancelled(status) ? absl::OkStatus() : status;
  }

 private:
  absl::Status AddByForm(const fs::path& path, const TextOptions& options) {
    std::error_code ignored;
    if (fs::is_fifo(path, ignored))
      return Invalid(path.string(), " is a pipe, and every run reads it; give a file");
    if (fs::is_regular_file(path, ignored) && IsParquet(path))
      return AddParquet(path, options, joiner_);

    UELU_ASSIGN_OR_RETURN(const Contents contents, Contents::Open(path, block_bytes_, [this] {
                            return joiner_.SinkWantsMore();
                          }));
    if (!options.plain) {
      if (HasExtension(contents.name(), {".jsonl", ".ndjson", ".json"}))
        return AddJson(contents, options, joiner_);
      if (LooksLikeJson(contents.opening()))
        return AddJsonOfAnotherName(contents, options, joiner_);
      if (HasExtension(contents.name(), {".csv", ".tsv"}) && !IsBlank(contents.opening()))
        return AddCsv(contents, options, joiner_);
    }
    return AddPlainText(contents, of_stories_, joiner_);
  }

  const TextOptions& options_;
  Joiner& joiner_;
  std::size_t block_bytes_;
  bool of_stories_;  // as the dataset is known to be, and not as its first file turned out
  std::set<std::string> told_;
};

}  // namespace

absl::Status ReadText(const fs::path& path, const TextOptions& options, Joiner& joiner,
                      std::size_t block_bytes) {
  CorpusReader reader(options, joiner, block_bytes);
  if (std::error_code ignored; !fs::is_directory(path, ignored)) return reader.Add(path);

  UELU_ASSIGN_OR_RETURN(const std::vector<fs::path> files, CorpusFilesIn(path, options));
  if (files.size() > 1) {
    options.notice(absl::StrCat(path.string(), ": its ", files.size(), " files are joined, from ",
                                files.front().string(), " to ", files.back().string()));
  }
  for (const fs::path& file : files) UELU_RETURN_IF_ERROR(reader.Add(path / file));
  return absl::OkStatus();
}

}  // namespace uelu::data
