#include "plugins/experiments/data/text/forms.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <nlohmann/json.hpp>
#include <optional>

#include "plugins/experiments/data/text/parquet.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"
#include "sdk/base/unicode.hpp"

namespace uelu::data {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr std::string_view kSeparator = "<|endoftext|>";

bool HasExtension(const fs::path& path, std::string_view extension) {
  return absl::EqualsIgnoreCase(path.extension().string(), extension);
}

bool IsParquet(const fs::path& path) {
  std::string magic(5, '\0');
  std::ifstream(path, std::ios::binary).read(magic.data(), std::ssize(magic));
  return magic == "PAR1\x15" || HasExtension(path, ".parquet");  // 0x15 opens the first page.
}

bool NamedAsJson(const fs::path& path) {
  return HasExtension(path, ".jsonl") || HasExtension(path, ".ndjson") ||
         HasExtension(path, ".json");
}

// The file up to the end of its `count`th story, if it has that many: TinyStories' text is 2 GB,
// of which the study needs a fortieth.
std::optional<std::string> ReadStories(const fs::path& path, std::int64_t count) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  bool in_story = false;
  for (std::string line; count > 0 && std::getline(file, line);) {
    text.append(line) += '\n';
    if (absl::StripAsciiWhitespace(line) != kSeparator) {
      in_story = in_story || (!IsBlank(line) && !absl::StrContains(line, kSeparator));
    } else if (std::exchange(in_story, false) && --count == 0) {
      return text;
    }
  }
  return std::nullopt;
}

// The field "text" in any letter case, or null.
const Json* TextField(const Json& record) {
  if (!record.is_object()) return nullptr;
  if (record.contains("text")) return &record["text"];
  for (const auto& [key, value] : record.items()) {
    if (absl::EqualsIgnoreCase(key, "text")) return &value;
  }
  return nullptr;
}

absl::Status AddRecord(const Json& record, Joiner& joiner) {
  if (record.is_discarded()) {
    return absl::InvalidArgumentError("invalid JSON; each line must be one whole object");
  }
  const Json* text = record.is_string() ? &record : TextField(record);
  if (text == nullptr || !(text->is_string() || text->is_null())) {
    return absl::InvalidArgumentError(R"(no string "text"; a record looks like {"text": "..."})");
  }
  const std::string document = text->is_null() ? "" : text->get<std::string>();
  joiner.Add(absl::StrReplaceAll(document, {{"\r\n", "\n"}}));
  return absl::OkStatus();
}

Json Parse(std::string_view text) { return Json::parse(text, nullptr, /*allow_exceptions=*/false); }

bool OpensAsJsonLines(std::string_view text) {
  text = absl::StripLeadingAsciiWhitespace(text);
  return text.starts_with('{') && TextField(Parse(text.substr(0, text.find('\n')))) != nullptr;
}

absl::Status AddJsonArray(std::string_view text, const std::string& name, Joiner& joiner) try {
  std::int64_t number = 0;
  for (const Json& record : Json::parse(text)) {
    UELU_RETURN_IF_ERROR(At(absl::StrCat(name, ": record ", ++number), AddRecord(record, joiner)));
  }
  return absl::OkStatus();
} catch (const Json::parse_error& error) {
  const auto line = 1 + std::ranges::count(text.substr(0, error.byte - 1), '\n');
  return absl::InvalidArgumentError(absl::StrCat(name, ":", line, ": invalid JSON in the array"));
} catch (const Json::out_of_range&) {
  return absl::InvalidArgumentError(name + ": a number is too large for JSON");
}

absl::Status AddJson(std::string_view text, const std::string& name, Joiner& joiner) {
  if (absl::StripLeadingAsciiWhitespace(text).starts_with('['))
    return AddJsonArray(text, name, joiner);
  std::int64_t number = 0;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    ++number;
    if (joiner.full()) break;
    if (IsBlank(line)) continue;
    UELU_RETURN_IF_ERROR(At(absl::StrCat(name, ":", number), AddRecord(Parse(line), joiner)));
  }
  return absl::OkStatus();
}

// By the first bytes of gzip, Zstandard, xz and zip.
bool IsCompressed(std::string_view bytes) {
  return std::ranges::any_of(
      std::array{"\x1F\x8B", "\x28\xB5\x2F\xFD", "\xFD\x37zXZ", "PK\x03\x04"},
      [&](const char* start) { return bytes.starts_with(start); });
}

// A text that only mentions the separator, within a line, is one document.
bool IsSeparated(std::string_view text, Layout layout) {
  if (!absl::StrContains(text, kSeparator)) return false;
  if (layout == Layout::kDocuments) return true;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    if (absl::StripAsciiWhitespace(line) == kSeparator) return true;
  }
  return false;
}

}  // namespace

absl::Status ReadText(const fs::path& path, Joiner& joiner) {
  const std::string name = path.string();
  std::error_code ignored;
  if (fs::is_fifo(path, ignored)) {
    return absl::InvalidArgumentError(name + " is a pipe, and every run reads it; give a file");
  }
  if (fs::is_regular_file(path, ignored) && IsParquet(path)) {
    return At(name, ReadParquet(path, joiner));
  }

  std::optional<std::string> bytes;
  if (joiner.limit() > 0) bytes = ReadStories(path, joiner.limit());
  if (!bytes) {
    UELU_ASSIGN_OR_RETURN(bytes, ReadFile(path));
  }
  if (IsCompressed(*bytes))
    return absl::InvalidArgumentError(name + " is compressed; unpack it first");
  UELU_ASSIGN_OR_RETURN(std::string text, DecodeText(*bytes, name));
  bytes.reset();  // a corpus may be gigabytes
  if (!absl::StrContains(text, '\n')) std::ranges::replace(text, '\r', '\n');  // old Mac line ends

  if (NamedAsJson(path) || OpensAsJsonLines(text)) return AddJson(text, name, joiner);
  if (!IsSeparated(text, joiner.layout())) {
    joiner.AddWhole(std::move(text));
    return absl::OkStatus();
  }
  for (const std::string_view story : absl::StrSplit(text, kSeparator, absl::SkipWhitespace())) {
    joiner.Add(absl::StripAsciiWhitespace(story));
  }
  return absl::OkStatus();
}

}  // namespace uelu::data
