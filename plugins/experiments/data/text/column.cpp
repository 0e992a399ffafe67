#include "plugins/experiments/data/text/column.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <map>

#include "plugins/experiments/data/text/column_values.hpp"
#include "sdk/base/status.hpp"

namespace uelu::data {
namespace {

// A limit is needed, since JSON records that use data as keys have ever more field names.
constexpr std::size_t kMostColumns = 4096;
constexpr std::size_t kMostColumnsListed = 20;

constexpr std::array kChatNames = {"messages", "conversations", "conversation"};
constexpr std::array kPromptNames = {"prompt", "instruction", "question"};
constexpr std::array kResponseNames = {"response", "completion", "output", "answer"};

using Columns = std::vector<ColumnValues>;

const ColumnValues* FindColumn(const Columns& columns, std::string_view name) {
  const auto found = std::ranges::find_if(
      columns, [name](const ColumnValues& column) { return IsSameName(column.name(), name); });
  return found == columns.end() ? nullptr : &*found;
}

bool HasColumnAmong(const Columns& columns, const auto& names) {
  return std::ranges::any_of(names, [&](const char* name) { return FindColumn(columns, name); });
}

std::string NamesOf(const Columns& columns, std::string_view between) {
  const auto name = [](std::string* out, const ColumnValues& column) { *out += column.name(); };
  const auto listed = std::span(columns).first(std::min(columns.size(), kMostColumnsListed));
  return absl::StrCat(absl::StrJoin(listed, between, name),
                      listed.size() < columns.size() ? " and more" : "");
}

Columns Where(Columns columns, const std::function<bool(const ColumnValues&)>& test) {
  std::erase_if(columns, std::not_fn(test));
  return columns;
}

// What is in each column, up to the first record that has text in each of the `wanted` ones.
absl::StatusOr<Columns> SurveyColumns(const RecordScan& scan, const ColumnNames& wanted) {
  Columns columns;
  std::map<std::string, std::size_t, std::less<>> indices;
  UELU_RETURN_IF_ERROR(scan(wanted, [&](Record record) {
    const auto chat = std::ranges::find_if(record, [](const Field& field) {
      return field.kind == Field::Kind::kChat && IsAmong(field.name, kChatNames);
    });
    for (const Field& field : record) {
      if (field.depth == Field::Depth::kRecord) continue;
      auto index = indices.find(field.name);
      if (index == indices.end()) {
        if (columns.size() >= kMostColumns && !IsAmong(field.name, wanted)) continue;
        index = indices.emplace(field.name, columns.size()).first;
        columns.emplace_back(field.name);
      }
      columns[index->second].Add(field,
                                 chat != record.end() && absl::StrContains(chat->text, field.text));
    }
    const auto has_text = [record](const std::string& name) {
      const Field* field = FindField(record, name);
      return field != nullptr && HoldsText(*field);
    };
    return !has_text(wanted.front()) &&
           !(wanted.size() > 1 && std::all_of(wanted.begin() + 1, wanted.end(), has_text));
  }));
  return columns;
}

// Why the column of that name cannot be the text. Empty if it can.
std::string FaultOfColumn(const Columns& columns, const std::string& name, bool requested) {
  if (FindColumn(columns, name) == nullptr)
    return absl::StrCat("no column is named \"", name, "\"");
  std::string fault = absl::StrCat("the column \"", name, "\" holds no text");
  for (const ColumnValues& column : columns) {
    if (!IsSameName(column.name(), name)) continue;
    const bool lists_strings = column.list() && column.bytes() > 0;
    if (column.any_text() || column.all_null() || (lists_strings && requested)) return "";
    if (lists_strings)
      fault =
          absl::StrCat("the column \"", name, "\" holds lists, which are joined if it is named");
  }
  return fault;
}

// The columns that could hold the text, in a file with no column named "text". The result is a
// single column only if that one clearly holds it.
Columns CandidatesAmong(const Columns& columns) {
  if (HasColumnAmong(columns, kPromptNames) && HasColumnAmong(columns, kResponseNames)) {
    return Where(columns, [](const ColumnValues& column) {
      return column.CouldBeText() || IsAmong(column.name(), kPromptNames) ||
             IsAmong(column.name(), kResponseNames);
    });
  }
  Columns wording = Where(columns, &ColumnValues::CouldBeText);
  if (wording.empty()) {
    wording = Where(columns, [alone = columns.size() == 1](const ColumnValues& column) {
      return column.IsPartlyWording(alone);
    });
  }
  if (wording.empty()) return wording;
  // Lists and nested fields, such as tags or meta.title, are ignored unless one of them is the
  // longest column, as a nested article beside a title is.
  const auto is_minor = [](const ColumnValues& column) {
    return !column.chat() && (column.nested() || column.list());
  };
  if (!is_minor(*std::ranges::max_element(wording, {}, &ColumnValues::bytes)))
    std::erase_if(wording, is_minor);
  if (wording.size() > 1) return wording;
  // A column of single words is the text if the file has nothing else, as in a list of names.
  // Beside other data it is taken for metadata.
  const ColumnValues& only = wording.front();
  const bool beside_data = std::ranges::any_of(columns, [&only](const ColumnValues& column) {
    return column.name() != only.name() && (column.any_text() || column.list());
  });
  return only.chat() || (!only.list() && (only.IsMostlyProse() || !beside_data)) ? wording
                                                                                 : Columns();
}

// Returns `chosen`, and the columns that hold too much text to drop without asking the user. Those
// are any longer column that is not metadata and, if `chosen` is a chat, the columns of prose if
// together they exceed a tenth of its size.
Columns WithRivals(const ColumnValues& chosen, const Columns& columns) {
  const auto is_prose_beside_chat = [&chosen](const ColumnValues& column) {
    return chosen.chat() && column.name() != chosen.name() && column.unrepeated_bytes() > 0 &&
           column.CouldBeText() && column.IsMostlyProse();
  };
  std::int64_t prose_bytes = 0;
  for (const ColumnValues& column : Where(columns, is_prose_beside_chat))
    prose_bytes += column.unrepeated_bytes();
  return Where(columns, [&](const ColumnValues& column) {
    const bool longer = (column.any_text() || column.list()) && !column.IsMetadata() &&
                        column.unrepeated_bytes() > chosen.bytes();
    return column.name() == chosen.name() || longer ||
           (is_prose_beside_chat(column) && prose_bytes > chosen.bytes() / 10);
  });
}

std::string AdviceOn(const Columns& candidates) {
  if (candidates.empty()) {
    return "none clearly holds text, and not ids, dates, URLs, labels or lists, so choose one with "
           "text_column";
  }
  return absl::StrCat("choose one with text_column, or several to join, as in text_column = \"",
                      NamesOf(candidates, ","), "\"");
}

}  // namespace

ColumnNames WantedColumns(const TextOptions& options) {
  const std::string& column = options.column;
  ColumnNames wanted = {column.empty() ? "text" : column};
  if (!absl::StrContains(column, ',')) return wanted;
  for (const std::string_view name : absl::StrSplit(column, ',', absl::SkipWhitespace()))
    wanted.emplace_back(absl::StripAsciiWhitespace(name));
  return wanted;
}

const Field* FindField(Record record, std::string_view name) {
  auto found = std::ranges::find(record, name, &Field::name);
  if (found == record.end()) {
    found = std::ranges::find_if(
        record, [name](const Field& field) { return IsSameName(field.name, name); });
  }
  return found == record.end() ? nullptr : &*found;
}

absl::StatusOr<ColumnNames> ChooseColumns(const RecordScan& scan, const std::string& file,
                                          const TextOptions& options) {
  ColumnNames wanted = WantedColumns(options);
  UELU_ASSIGN_OR_RETURN(const Columns columns, SurveyColumns(scan, wanted));
  if (columns.empty()) return ColumnNames();
  const auto refuse = [&](std::string_view fault, std::string_view advice) {
    return Invalid(file, ": ", fault, " (the file has ", NamesOf(columns, ", "), "); ", advice);
  };

  const ColumnValues* named = FindColumn(columns, wanted.front());
  if (options.column.empty() && (named == nullptr || named->all_null())) {
    Columns candidates = Where(columns, [](const ColumnValues& column) {
      return column.chat() && IsAmong(column.name(), kChatNames);
    });
    if (candidates.empty() && named != nullptr) return wanted;
    if (candidates.empty()) candidates = CandidatesAmong(columns);
    if (candidates.size() == 1) candidates = WithRivals(candidates.front(), columns);
    if (candidates.size() != 1) return refuse("no column is named \"text\"", AdviceOn(candidates));
    const ColumnValues& chosen = candidates.front();
    options.notice(absl::StrCat("the text is taken from ", chosen.chat() ? "the turns of " : "",
                                "\"", chosen.name(), "\""));
    return ColumnNames{chosen.name()};
  }

  if (wanted.size() > 1 && named == nullptr) {
    wanted.erase(wanted.begin());
  } else {
    wanted.resize(1);
  }
  for (const std::string& name : wanted) {
    // Among several, one may be all numbers or empty, as an answer or Alpaca's "input" may.
    if (wanted.size() > 1 && FindColumn(columns, name) != nullptr) continue;
    const std::string fault = FaultOfColumn(columns, name, !options.column.empty());
    if (!fault.empty()) return refuse(fault, "choose one with text_column");
  }
  return wanted;
}

}  // namespace uelu::data
