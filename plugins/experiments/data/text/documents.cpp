#include "plugins/experiments/data/text/documents.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include "plugins/experiments/data/text/column_values.hpp"
#include "sdk/base/status.hpp"

namespace uelu::data {
namespace {

// Appends the text of the record's columns. Returns whether it has any of them.
absl::StatusOr<bool> AppendColumns(Record record, const ColumnNames& columns, std::string& text) {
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
    if (field->kind == Field::Kind::kList || field->kind == Field::Kind::kOther)
      return Invalid("\"", name, "\" is not a string, a chat's turns or null");
    append(*field);
    found = true;
  }
  return found;
}

// The records that lack the text's field. Mostly they are failed downloads or a file's own notes,
// but they may also have their text under another name.
struct RecordsLeftOut {
  void Add(Record record) {
    ++count;
    const Field* longest = nullptr;
    for (const Field& field : record) {
      if (!HoldsText(field) || !absl::StrContains(field.text, ' ') || IsNumberOrDate(field.text))
        continue;
      if (longest == nullptr || field.text.size() > longest->text.size()) longest = &field;
    }
    if (longest == nullptr) return;
    ++with_prose;
    prose_bytes += longest->text.size();
    prose_field = longest->name;
  }

  // Whether enough prose would be lost that the user must decide.
  bool Rival(std::size_t bytes_taken) const {
    return with_prose > 1 && prose_bytes > bytes_taken / 10;
  }

  std::int64_t count = 0;
  std::int64_t with_prose = 0;
  std::size_t prose_bytes = 0;
  std::string prose_field;
};

}  // namespace

absl::Status AddDocuments(const RecordScan& scan, const ColumnNames& columns,
                          const std::string& file, const TextOptions& options, Joiner& joiner) {
  RecordsLeftOut left_out;
  std::size_t bytes_taken = 0;
  std::string text;
  UELU_RETURN_IF_ERROR(scan(columns, [&](Record record) -> absl::StatusOr<bool> {
    text.clear();
    UELU_ASSIGN_OR_RETURN(const bool found, AppendColumns(record, columns, text));
    if (found) {
      joiner.Add(text);
      bytes_taken += text.size();
    } else {
      left_out.Add(record);
    }
    return !joiner.full();
  }));
  if (left_out.count == 0) return absl::OkStatus();

  const std::string name = columns.empty() ? "text" : absl::StrJoin(columns, ",");
  if (options.column.empty() && left_out.Rival(bytes_taken)) {
    return Invalid(file, ": ", left_out.with_prose, " records have no \"", name,
                   "\", but have text in another field, such as \"", left_out.prose_field,
                   "\"; set text_column to \"", name, ",", left_out.prose_field,
                   "\" to read both, or to \"", name, "\" to leave them out");
  }
  options.notice(absl::StrCat(left_out.count, left_out.count == 1 ? " record has" : " records have",
                              " no \"", name, "\", and ", left_out.count == 1 ? "is" : "are",
                              " left out"));
  return absl::OkStatus();
}

}  // namespace uelu::data
