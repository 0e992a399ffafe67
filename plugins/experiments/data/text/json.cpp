#include "plugins/experiments/data/text/json.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <optional>

#include "sdk/base/status.hpp"

namespace uelu::data {
namespace {

using Json = nlohmann::json;

std::string_view FirstLine(std::string_view text) {
  text = absl::StripLeadingAsciiWhitespace(text);
  return absl::StripTrailingAsciiWhitespace(text.substr(0, text.find('\n')));
}

std::vector<Column> FieldsOf(const Json& record) {
  std::vector<Column> fields;
  if (!record.is_object()) return fields;
  for (const auto& [key, value] : record.items())
    fields.push_back({key, value.is_string() || value.is_null()});
  return fields;
}

// `line` is the line of the file at which `text` starts, for error messages.
absl::StatusOr<Json> ParseJson(std::string_view text, const std::string& name,
                               std::int64_t line) try {
  return Json::parse(text);
} catch (const Json::parse_error& error) {
  std::string_view cause = error.what();
  cause = cause.substr(0, cause.find("; last read"));
  if (const std::size_t dash = cause.find(" - "); dash != std::string_view::npos)
    cause.remove_prefix(dash + 3);
  if (absl::StrContains(cause, "surrogate"))
    cause =
        "a \\u escape is half of a character (a lone surrogate), as when a text is cut within an "
        "emoji; delete it";
  line += std::ranges::count(text.substr(0, error.byte - 1), '\n');
  return Invalid(name, ":", line, ": invalid JSON: ", cause);
} catch (const Json::out_of_range&) {
  return Invalid(name, ":", line, ": a number is too large for JSON");
}

// The first object decides the field, which all the others must have too.
class RecordReader {
 public:
  RecordReader(TextOptions options, Joiner& joiner)
      : options_(std::move(options)), joiner_(joiner) {}

  absl::Status Add(const Json& record) {
    const Json* text = &record;
    if (record.is_object()) {
      const std::vector<Column> fields = FieldsOf(record);
      UELU_ASSIGN_OR_RETURN(const int index, ChooseColumn(fields, options_));
      options_.column = fields[index].name;
      text = &record[options_.column];
    } else if (!record.is_string())
      return Invalid(R"(not a record, which looks like {"text": "..."})");
    joiner_.Add(text->is_null()
                    ? ""
                    : absl::StrReplaceAll(text->get_ref<const std::string&>(), {{"\r\n", "\n"}}));
    return absl::OkStatus();
  }

 private:
  TextOptions options_;
  Joiner& joiner_;
};

// The key of the one array in an object such as {"version": "1", "data": [...]}.
std::optional<std::string> KeyOfRecords(const Json& document, const TextOptions& options) {
  if (!document.is_object()) return std::nullopt;
  std::vector<std::string> keys;
  for (const auto& [key, value] : document.items()) {
    if (value.is_string() && absl::EqualsIgnoreCase(key, options.WantedColumn()))
      return std::nullopt;
    if (value.is_array()) keys.push_back(key);
  }
  return keys.size() == 1 ? std::optional(keys.front()) : std::nullopt;
}

absl::Status AddDocument(std::string_view text, const std::string& name, const TextOptions& options,
                         RecordReader& reader) {
  UELU_ASSIGN_OR_RETURN(const Json document, ParseJson(text, name, 1));
  const std::optional<std::string> key = KeyOfRecords(document, options);
  if (key) options.notice(absl::StrCat("the records are taken from \"", *key, "\""));
  const Json& records = key ? document[*key] : document;
  if (!records.is_array()) return At(name + ":1", reader.Add(document));
  std::int64_t number = 0;
  for (const Json& record : records) {
    UELU_RETURN_IF_ERROR(At(absl::StrCat(name, ": record ", ++number), reader.Add(record)));
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<Column> FieldsOfFirstLine(std::string_view text) {
  const std::string_view line = FirstLine(text);
  if (!line.starts_with('{')) return {};
  return FieldsOf(Json::parse(line, nullptr, /*allow_exceptions=*/false));
}

absl::Status AddJson(std::string_view text, const std::string& name, const TextOptions& options,
                     Joiner& joiner) {
  RecordReader reader(options, joiner);
  if (FirstLine(text).starts_with('[') || FirstLine(text) == "{" || Json::accept(text))
    return AddDocument(text, name, options, reader);
  std::int64_t number = 0;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    ++number;
    if (joiner.full()) break;
    if (IsBlank(line)) continue;
    UELU_ASSIGN_OR_RETURN(const Json record, ParseJson(line, name, number));
    UELU_RETURN_IF_ERROR(At(absl::StrCat(name, ":", number), reader.Add(record)));
  }
  return absl::OkStatus();
}

}  // namespace uelu::data
