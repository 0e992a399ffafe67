#include "plugins/experiments/data/text/documents.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include <map>

#include "plugins/experiments/data/text/column_values.hpp"
#include "sdk/base/status.hpp"

namespace uelu::data {
namespace {

// Appends the text of the record's columns. Returns whether it has any of them. Lists and
// numbers are text only if the user has `requested` the columns.
absl::StatusOr<bool> AppendColumns(Record record, const ColumnNames& columns, bool requested,
                                   std::string& text) {
  const auto append = [&text](const Field& field) {
    if (field.kind == Field::Kind::kCell || !absl::StrContains(field.text, '\r'))
      return AppendLine(field.text, text);
    // The file's own line ends are LF by now, but not those in an escaped or stored string.
    AppendLine(absl::StrReplaceAll(field.text, {{"\r\n", "\n"}}), text);
  };
  if (record.size() == 1 && record.front().depth == Field::Depth::kRecord) {
    append(record.front());
    return true;
  }
  bool found = false;
  for (const std::string& name : columns) {
    const Field* field = FindField(record, name);
    if (field == nullptr) continue;
    if (field->kind == Field::Kind::kBinary)
      return Invalid("\"", name, "\" is invalid UTF-8; save the column as UTF-8");
    const bool is_string = field->kind != Field::Kind::kList && field->kind != Field::Kind::kOther;
    if (!is_string && field->text.empty())
      return Invalid("\"", name, "\" is not a string, a chat's turns or null");
    if (!is_string && !requested) {
      return Invalid("\"", name,
                     "\" is not a string; to read lists and numbers as text, set text_column to \"",
                     name, "\"");
    }
    append(*field);
    found = true;
  }
  return found;
}

// The prose in records whose text is missing, null or blank. Mostly they are failed downloads or a
// file's own notes, but they may also have their text under another name.
class OtherProse {
 public:
  struct Tally {
    std::int64_t records = 0;
    std::size_t bytes = 0;
  };

  void Add(Record record) {
    const Field* longest = nullptr;
    for (const Field& field : record) {
      if (IsBlank(field.text) || !IsProse(field.text)) continue;
      if (longest == nullptr || field.text.size() > longest->text.size()) longest = &field;
    }
    if (longest == nullptr) return;
    // JSON records that use data as keys have ever more field names.
    constexpr std::size_t kMostFields = 4096;
    if (tallies_.size() >= kMostFields && !tallies_.contains(longest->name)) return;
    Tally& tally = tallies_[std::string(longest->name)];
    ++tally.records;
    tally.bytes += longest->text.size();
  }

  // The fields that the user must decide on, if their prose comes to a tenth of what was taken.
  ColumnNames Rivals(std::size_t bytes_taken) const {
    ColumnNames fields;
    std::size_t bytes = 0;
    for (const auto& [field, tally] : tallies_) {
      if (tally.records < 2) continue;
      fields.push_back(field);
      bytes += tally.bytes;
    }
    return bytes > bytes_taken / 10 ? fields : ColumnNames();
  }

 private:
  std::map<std::string, Tally, std::less<>> tallies_;
};

}  // namespace

absl::Status AddDocuments(const RecordScan& scan, const ColumnNames& columns,
                          const std::string& file, const TextOptions& options, Joiner& joiner) {
  const bool requested = !options.column.empty();
  OtherProse other_prose;
  std::int64_t left_out = 0;
  std::size_t bytes_taken = 0;
  std::string text;
  UELU_RETURN_IF_ERROR(scan(columns, [&](Record record) -> absl::StatusOr<bool> {
    text.clear();
    UELU_ASSIGN_OR_RETURN(const bool found, AppendColumns(record, columns, requested, text));
    if (found) {
      joiner.Add(text);
      bytes_taken += text.size();
    } else {
      ++left_out;
    }
    if (!requested && IsBlank(text)) other_prose.Add(record);
    return !joiner.full();
  }));

  const std::string name = columns.empty() ? "text" : absl::StrJoin(columns, ",");
  if (const ColumnNames rivals = other_prose.Rivals(bytes_taken); !rivals.empty()) {
    return Invalid(file, ": records that have nothing in \"", name, "\" have text in another field",
                   "; set text_column to \"", name, ",", absl::StrJoin(rivals, ","),
                   "\" to read both, or to \"", name, "\" to leave that text out");
  }
  if (left_out > 0) {
    options.notice(absl::StrCat(left_out, left_out == 1 ? " record has" : " records have", " no \"",
                                name, "\", and ", left_out == 1 ? "is" : "are", " left out"));
  }
  return absl::OkStatus();
}

}  // namespace uelu::data
