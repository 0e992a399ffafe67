#include "plugins/experiments/data/text/forms.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "plugins/experiments/data/arrow/arrow_readers.hpp"
#include "plugins/experiments/data/lazy_library.hpp"
#include "plugins/experiments/data/text/contents.hpp"
#include "plugins/experiments/data/text/json.hpp"
#include "sdk/base/status.hpp"
#include "sdk/base/unicode.hpp"

namespace uelu::data {
namespace {

namespace fs = std::filesystem;

bool HasExtension(const fs::path& path, std::initializer_list<std::string_view> extensions) {
  return std::ranges::count(extensions, absl::AsciiStrToLower(path.extension().string())) > 0;
}

const ArrowReaders& Arrow() {
  return ExportOf<ArrowReaders>("libuelu_arrow.so", "kUeluArrowReaders");
}

bool IsParquet(const fs::path& path) {
  std::string magic(5, '\0');
  std::ifstream(path, std::ios::binary).read(magic.data(), std::ssize(magic));
  return magic == "PAR1\x15" || HasExtension(path, {".parquet"});  // 0x15 opens the first page.
}

// Whether a file that is not named as JSON holds JSON Lines with the text's key.
bool IsJsonLines(std::string_view text, const TextOptions& options) {
  const std::vector<Column> fields = FieldsOfFirstLine(text);
  const bool has_text = std::ranges::any_of(fields, [&options](const Column& field) {
    return absl::EqualsIgnoreCase(field.name, options.WantedColumn());
  });
  if (has_text && options.column.empty())
    options.notice("it is read as JSON Lines, of which \"text\" is the text");
  if (!has_text && !fields.empty()) {
    options.notice(
        "it looks like JSON Lines, but is read as plain text, braces and all; to read one field, "
        "set text_column");
  }
  return has_text;
}

// Whether the text is stories with separators. A mention of one within a line does not count.
bool IsSeparated(std::string_view text, Layout layout) {
  if (!absl::StrContains(text, kEndOfStory)) return false;
  if (layout == Layout::kDocuments) return true;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    if (absl::StripAsciiWhitespace(line) == kEndOfStory) return true;
  }
  return false;
}

void AddPlainText(std::string_view text, Joiner& joiner) {
  if (!IsSeparated(text, joiner.layout())) return joiner.Add(text);
  for (const std::string_view story : absl::StrSplit(text, kEndOfStory, absl::SkipWhitespace())) {
    joiner.Add(absl::StripAsciiWhitespace(story));
  }
}

absl::Status ReadOneFile(const fs::path& path, const TextOptions& options, Joiner& joiner) {
  const std::string name = path.string();
  std::error_code ignored;
  if (fs::is_fifo(path, ignored))
    return Invalid(name + " is a pipe, and every run reads it; give a file");
  if (fs::is_regular_file(path, ignored) && IsParquet(path))
    return At(name, Arrow().read_parquet(path, options, joiner));

  absl::StatusOr<Contents> contents = ReadContents(path, joiner.limit());
  UELU_RETURN_IF_ERROR(At(name, contents.status()));
  UELU_ASSIGN_OR_RETURN(std::string text, DecodeText(contents->bytes, name));
  std::string().swap(contents->bytes);  // a corpus may be gigabytes
  if (!absl::StrContains(text, '\n')) std::ranges::replace(text, '\r', '\n');  // old Mac line ends

  if (HasExtension(contents->name, {".csv", ".tsv"}) && !IsBlank(text))
    return At(name, Arrow().add_csv(text, options, joiner));
  if (HasExtension(contents->name, {".jsonl", ".ndjson", ".json"}) || IsJsonLines(text, options))
    return AddJson(text, name, options, joiner);
  AddPlainText(text, joiner);
  return absl::OkStatus();
}

// The files in the folder and its subfolders, as relative paths, with part2 before part10.
absl::StatusOr<std::vector<fs::path>> FilesWithin(const fs::path& folder) try {
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    const fs::path name = entry.path().lexically_relative(folder);
    if (!entry.is_directory() && !IsHidden(name)) files.push_back(name);
  }
  std::ranges::sort(files, [](const fs::path& a, const fs::path& b) {
    return strverscmp(a.c_str(), b.c_str()) < 0;
  });
  return files;
} catch (const fs::filesystem_error& error) {
  return Invalid("cannot list all of ", folder.string(), ": ", error.code().message());
}

}  // namespace

absl::Status ReadText(const fs::path& path, const TextOptions& options, Joiner& joiner) {
  // A folder's files are mostly alike, so only the first that needs a notice gets it.
  std::vector<std::string> told;
  const auto read = [&](const fs::path& file) {
    const auto notice = [&](const std::string& message) {
      if (std::ranges::count(told, message) == 0)
        options.notice(absl::StrCat(file.string(), ": ", told.emplace_back(message)));
    };
    return ReadOneFile(file, {options.column, notice}, joiner);
  };
  if (std::error_code ignored; !fs::is_directory(path, ignored)) return read(path);

  UELU_ASSIGN_OR_RETURN(const std::vector<fs::path> files, FilesWithin(path));
  if (files.size() > 1) {
    options.notice(absl::StrCat(path.string(), ": its ", files.size(), " files are joined, from ",
                                files.front().string(), " to ", files.back().string()));
  }
  for (const fs::path& file : files) {
    if (!joiner.full()) UELU_RETURN_IF_ERROR(read(path / file));
  }
  return absl::OkStatus();
}

}  // namespace uelu::data
