#include "host/import/sheet.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <span>

#include "sdk/base/csv.hpp"
#include "sdk/base/status.hpp"
#include "sdk/base/unicode.hpp"

namespace uelu::host {
namespace {

using Cells = std::vector<std::string>;

constexpr std::size_t kMostLinesAboveHeader = 1000;

// Excel's plain "CSV" is in the system's code page. Every cell that matters is ASCII, apart from
// the no-break space in numbers such as "48,88 %", so a byte that is not UTF-8 is read as a space.
absl::StatusOr<std::string> Decode(const std::string& bytes, const std::string& name) {
  UELU_ASSIGN_OR_RETURN(const std::string text, DecodeText(bytes, name, InvalidBytes::kReplace));
  return absl::StrReplaceAll(text, {{"\r", "\n"},
                                    {"\uFFFD", " "},
                                    {"\u00A0", " "},
                                    {"\u202F", " "},
                                    {"\uFEFF", ""},
                                    {"\x1A", ""}});
}

Cells AsColumnNames(Cells cells) {
  for (std::string& cell : cells) {
    const Cells words = absl::StrSplit(cell, absl::ByAnyChar(" -\t\n"), absl::SkipEmpty());
    cell = absl::AsciiStrToLower(absl::StrJoin(words, "_"));
  }
  return cells;
}

// Finds the header, and moves `text` past it.
std::optional<Cells> TakeHeader(std::string_view& text, const Cells& keys, Sheet& sheet) {
  const CsvOpening opening = OpeningOfCsv(text, kMostLinesAboveHeader);
  for (const CsvLine& line : opening.lines) {
    for (const char separator : opening.separators) {
      Cells names = AsColumnNames(SplitCsvLine(line.text, separator));
      const auto present = [&](const std::string& key) {
        return std::ranges::count(names, key) > 0;
      };
      if (!std::ranges::all_of(keys, present)) continue;
      sheet.separator = separator;
      sheet.header_line = line.number;
      text.remove_prefix(line.offset + line.text.size());
      return names;
    }
  }
  return std::nullopt;
}

absl::Status AddRow(Cells cells, std::size_t line, const Cells& header, Sheet& sheet) {
  for (std::string& cell : cells) absl::StripAsciiWhitespace(&cell);
  if (std::ranges::all_of(cells, &std::string::empty)) return absl::OkStatus();
  while (cells.size() > header.size() && cells.back().empty()) cells.pop_back();
  if (cells.size() != header.size()) {
    return sheet.ErrorAt(
        line,
        absl::StrCat("the row has ", cells.size(), cells.size() == 1 ? " cell" : " cells",
                     " where the header has ", header.size(),
                     cells.size() < header.size()
                         ? "; it is truncated or is not a row of results, so restore or delete it"
                         : "; if its numbers hold commas, save the file with semicolons"));
  }
  if (AsColumnNames(cells) == header) return absl::OkStatus();
  SheetRow& row = sheet.rows.emplace_back(SheetRow{line, {}});
  for (std::size_t i = 0; i < header.size(); ++i) {
    if (!header[i].empty()) row.cells.push_back(std::move(cells[i]));
  }
  return absl::OkStatus();
}

// Some programs end a whole file without a line break. But where a column's other numbers all have
// full precision, one that is much shorter has lost its end.
absl::Status CheckLastCell(const Sheet& sheet) {
  constexpr std::size_t kFullPrecision = 12;
  constexpr std::size_t kUsualVariation = 3;
  std::optional<std::size_t> shortest;
  for (const SheetRow& row : std::span(sheet.rows).first(sheet.rows.size() - 1)) {
    if (!row.cells.back().empty())
      shortest = std::min(row.cells.back().size(), shortest.value_or(row.cells.back().size()));
  }
  const std::string& last = sheet.rows.back().cells.back();
  if (last.empty() || shortest < kFullPrecision || last.size() + kUsualVariation >= shortest)
    return absl::OkStatus();
  return sheet.ErrorAt(
      sheet.rows.back().line,
      absl::StrCat("the file ends within ", sheet.columns.back(), ", after \"", last,
                   "\"; it is truncated, so restore it, or end it with a line break if that value "
                   "is whole"));
}

}  // namespace

std::optional<std::size_t> Sheet::Find(std::string_view column) const {
  const auto found = std::ranges::find(columns, column);
  return found == columns.end() ? std::nullopt
                                : std::optional<std::size_t>(found - columns.begin());
}

std::string Sheet::Place(std::size_t line) const { return absl::StrCat(name, ":", line); }

absl::Status Sheet::ErrorAt(std::size_t line, std::string_view problem) const {
  return Invalid(Place(line), ": ", problem);
}

absl::StatusOr<Sheet> ParseSheet(const std::string& bytes, const std::string& name,
                                 const Cells& keys) {
  UELU_ASSIGN_OR_RETURN(const std::string decoded, Decode(bytes, name));
  std::string_view text = decoded;
  Sheet sheet{name};
  std::optional<Cells> header = TakeHeader(text, keys, sheet);
  if (!header) {
    return sheet.ErrorAt(1, absl::StrCat("there is no header: no line names the columns ",
                                         absl::StrJoin(keys, " and ")));
  }
  while (header->back().empty()) header->pop_back();
  for (const std::string& column : *header) {
    if (column.empty()) continue;
    if (sheet.Find(column)) {
      return sheet.ErrorAt(sheet.header_line,
                           absl::StrCat("two columns are named ", column, "; delete one"));
    }
    sheet.columns.push_back(column);
  }

  TextCursor rows(text, sheet.header_line);
  CsvReader reader(rows, name, {.separator = sheet.separator, .spaced = true, .comments = true});
  while (true) {
    UELU_ASSIGN_OR_RETURN(const bool more, reader.Next());
    if (!more) break;
    UELU_RETURN_IF_ERROR(
        AddRow({reader.cells().begin(), reader.cells().end()}, reader.line(), *header, sheet));
  }
  sheet.ends_in_mid_line =
      !sheet.rows.empty() && !decoded.ends_with('\n') && !decoded.ends_with('"');
  if (sheet.ends_in_mid_line) UELU_RETURN_IF_ERROR(CheckLastCell(sheet));
  return sheet;
}

}  // namespace uelu::host
