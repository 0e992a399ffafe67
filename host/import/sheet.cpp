#include "host/import/sheet.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <span>

#include "sdk/base/status.hpp"
#include "sdk/base/unicode.hpp"

namespace uelu::host {
namespace {

using Cells = std::vector<std::string>;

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

// Takes one cell from the front of `text`, up to its separator or line end. A quoted one may hold
// both. Empty if the quote is never closed.
std::optional<std::string> TakeCell(std::string_view& text, char separator) {
  std::string cell;
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  while (text.starts_with('"')) {
    const std::size_t close = text.find('"', 1);
    if (close == std::string_view::npos) return std::nullopt;
    cell += text.substr(1, close - 1);
    text.remove_prefix(close + 1);
    if (text.starts_with('"')) cell += '"';
  }
  const std::size_t end = std::min(text.find_first_of(std::string{separator, '\n'}), text.size());
  cell += text.substr(0, end);
  text.remove_prefix(end);
  absl::StripAsciiWhitespace(&cell);
  return cell;
}

std::optional<Cells> TakeRecord(std::string_view& text, char separator) {
  Cells cells;
  for (bool more = true; more;) {
    std::optional<std::string> cell = TakeCell(text, separator);
    if (!cell) return std::nullopt;
    cells.push_back(*std::move(cell));
    more = text.starts_with(separator);
    if (!text.empty()) text.remove_prefix(1);
  }
  return cells;
}

Cells AsColumnNames(Cells cells) {
  for (std::string& cell : cells) {
    const Cells words = absl::StrSplit(cell, absl::ByAnyChar(" -\n"), absl::SkipEmpty());
    cell = absl::AsciiStrToLower(absl::StrJoin(words, "_"));
  }
  return cells;
}

std::string_view TakeLine(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

// Line by line, so that a stray quote in a title cannot swallow the header.
std::optional<Cells> TakeHeader(std::string_view& text, const Cells& keys, Sheet& sheet) {
  while (!text.empty()) {
    const std::string_view line = TakeLine(text);
    ++sheet.header_line;
    for (const char separator : {',', ';', '\t', '|'}) {
      std::string_view rest = line;
      Cells names = AsColumnNames(TakeRecord(rest, separator).value_or(Cells{}));
      const auto present = [&](const std::string& key) {
        return std::ranges::count(names, key) > 0;
      };
      if (!std::ranges::all_of(keys, present)) continue;
      sheet.separator = separator;
      return names;
    }
  }
  return std::nullopt;
}

absl::Status AddRow(Cells cells, std::size_t line, const Cells& header, Sheet& sheet) {
  while (cells.size() > header.size() && cells.back().empty()) cells.pop_back();
  if (cells.empty() || std::ranges::all_of(cells, &std::string::empty)) return absl::OkStatus();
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

  for (std::size_t line = sheet.header_line + 1; !text.empty();) {
    const std::string_view before = text;
    if (text.starts_with('#')) {
      TakeLine(text);
    } else if (std::optional<Cells> cells = TakeRecord(text, sheet.separator)) {
      UELU_RETURN_IF_ERROR(AddRow(*std::move(cells), line, *header, sheet));
    } else {
      return sheet.ErrorAt(line, "a quotation mark is never closed; the file may be truncated");
    }
    line += std::ranges::count(before.substr(0, before.size() - text.size()), '\n');
  }
  sheet.ends_in_mid_line =
      !sheet.rows.empty() && !decoded.ends_with('\n') && !decoded.ends_with('"');
  if (sheet.ends_in_mid_line) UELU_RETURN_IF_ERROR(CheckLastCell(sheet));
  return sheet;
}

}  // namespace uelu::host
