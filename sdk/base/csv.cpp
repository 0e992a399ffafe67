#include "sdk/base/csv.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "sdk/base/status.hpp"

namespace uelu {
namespace {

// Without a limit, one stray quote would draw the rest of a large file into memory.
constexpr std::size_t kMaxQuotedBytes = 32 << 20;

bool IsBlankCell(std::string_view cell) { return absl::StripLeadingAsciiWhitespace(cell).empty(); }

// The separator that a line such as sep=; or "sep=;" names.
std::optional<char> DeclaredSeparator(std::string_view line) {
  absl::ConsumePrefix(&line, "\"");
  if (!absl::StartsWithIgnoreCase(line, "sep=") || line.size() < 5) return std::nullopt;
  const char separator = line[4];
  const bool ends = line.find_first_not_of(std::string{separator, '"', ' '}, 5) == line.npos;
  return ends ? std::optional(separator) : std::nullopt;
}

}  // namespace

CsvReader::CsvReader(TextCursor& text, std::string name, CsvDialect dialect)
    : text_(text), name_(std::move(name)), dialect_(dialect) {}

absl::StatusOr<bool> CsvReader::Next() {
  bool found = false;
  while (!found && !text_.Peek().empty()) {
    line_ = text_.line();
    count_ = 0;
    if (dialect_.comments && text_.Take('#')) {
      std::string comment;
      ReadUntil('\n', comment);
      continue;
    }
    do {
      if (count_ == cells_.size()) cells_.emplace_back();
      UELU_RETURN_IF_ERROR(ReadCell(cells_[count_++]));
    } while (text_.Take(dialect_.separator));
    text_.Skip(1);  // the line end
    // A row that is only "" is how a table of one column spells an empty cell.
    found = !std::ranges::all_of(cells(), IsBlankCell) || (count_ == 1 && last_was_quoted_);
  }
  UELU_RETURN_IF_ERROR(text_.status());
  return found;
}

absl::Status CsvReader::ReadCell(std::string& cell) {
  cell.clear();
  while (dialect_.spaced && text_.Take(' ')) continue;
  last_was_quoted_ = dialect_.quoting && text_.Take('"');
  if (last_was_quoted_) return ReadQuoted(cell);
  ReadUntil(dialect_.separator, cell);
  return absl::OkStatus();
}

absl::Status CsvReader::ReadQuoted(std::string& cell) {
  const std::int64_t opened = text_.line();
  const auto refuse = [&](const auto&... cause) {
    return Invalid(name_, ":", opened, ": a quotation mark ", cause...,
                   ". A cell that holds one needs quotes around it, and its own doubled");
  };
  bool doubled = false;
  while (true) {
    if (text_.Take('"')) {
      if (!text_.Take('"')) break;
      cell += '"';
      doubled = true;
    }
    const std::string_view block = text_.Peek();
    UELU_RETURN_IF_ERROR(text_.status());
    if (block.empty()) return refuse("is never closed; the file may be truncated");
    const std::string_view run = block.substr(0, block.find('"'));
    if (text_.line() > opened && cell.size() + run.size() > kMaxQuotedBytes)
      return refuse("is not closed within ", kMaxQuotedBytes >> 20, " MiB");
    cell += run;
    text_.Skip(run.size());
  }
  const std::size_t quoted = cell.size();
  ReadUntil(dialect_.separator, cell);
  if (!IsBlankCell(std::string_view(cell).substr(quoted)))
    return refuse("opens a cell, which goes on after the closing one in line ", text_.line());
  saw_doubled_quote_ = saw_doubled_quote_ || doubled;
  return absl::OkStatus();
}

// Reads up to `end` or the end of the line.
void CsvReader::ReadUntil(char end, std::string& cell) {
  const auto ends = [end](char next) { return next == end || next == '\n' || next == '\r'; };
  for (std::string_view block = text_.Peek(); !block.empty(); block = text_.Peek()) {
    const std::string_view run(block.begin(), std::ranges::find_if(block, ends));
    cell += run;
    text_.Skip(run.size());
    if (run.size() < block.size()) return;
  }
}

CsvOpening OpeningOfCsv(std::string_view text, std::size_t most_lines) {
  CsvOpening opening;
  CsvLine line{.text = "", .number = 1};
  while (line.offset < text.size() && opening.lines.size() < most_lines) {
    const std::size_t end = std::min(text.find_first_of("\r\n", line.offset), text.size());
    line.text = text.substr(line.offset, end - line.offset);
    const bool blank = line.text.find_first_not_of(",;\t|\" ") == std::string_view::npos &&
                       std::ranges::count(line.text, '"') % 2 == 0;
    if (const std::optional<char> declared = DeclaredSeparator(line.text);
        declared && opening.lines.empty()) {
      opening.separators = {*declared};
    } else if (!blank) {
      opening.lines.push_back(line);
    }
    line.after_blank_row = blank;
    line.offset = end + (text.substr(end).starts_with("\r\n") ? 2 : 1);
    line.number += text[std::min(line.offset, text.size()) - 1] == '\n' ? 1 : 0;
  }
  return opening;
}

std::vector<std::string> SplitCsvLine(std::string_view line, char separator) {
  TextCursor text(line);
  CsvReader reader(text, "", {.separator = separator, .spaced = true});
  if (!reader.Next().value_or(false)) return {};
  std::vector<std::string> cells(reader.cells().begin(), reader.cells().end());
  for (std::string& cell : cells) absl::StripAsciiWhitespace(&cell);
  return cells;
}

}  // namespace uelu
