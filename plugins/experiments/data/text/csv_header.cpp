#include "plugins/experiments/data/text/csv_header.hpp"

#include <optional>

#include "plugins/experiments/data/text/column_values.hpp"
#include "sdk/base/status.hpp"

namespace uelu::data {
namespace {

constexpr std::size_t kLinesSearched = 30;
constexpr int kMostWordsInName = 4;
constexpr int kMostLinesOfTitle = 5;

// A line, split at one of the possible separators.
struct SplitLine {
  SplitLine(const CsvLine& whole, char between)
      : line(&whole), separator(between), cells(SplitCsvLine(whole.text, between)) {}

  std::ptrdiff_t Filled() const { return std::ssize(cells) - std::ranges::count(cells, ""); }

  // Whether it is one cell or has gaps, as a title or a row of groups' names has. pandas leaves
  // only the first name empty, which is its index's.
  bool IsSparse() const {
    const auto filled = [](const std::string& cell) { return !cell.empty(); };
    const auto gap = std::ranges::find(cells.begin() + (cells.empty() ? 0 : 1), cells.end(), "");
    return cells.size() == 1 ||
           (gap != cells.end() && (Filled() == 1 || std::any_of(gap, cells.end(), filled)));
  }

  bool Names(const ColumnNames& wanted) const {
    return std::ranges::any_of(cells,
                               [&](const std::string& cell) { return IsAmong(cell, wanted); });
  }

  // Whether no cell is a number, a sentence, or several cells by another separator.
  bool CouldBeHeader() const {
    return !cells.empty() && std::ranges::none_of(cells, [](const std::string& cell) {
      return IsNumberOrDate(cell) || std::ranges::count(cell, ' ') >= kMostWordsInName ||
             cell.find_first_of("\t\"") != std::string::npos || cell.ends_with('.');
    });
  }

  const CsvLine* line;
  char separator;
  std::vector<std::string> cells;
};

class HeaderSearch {
 public:
  HeaderSearch(const Contents& contents, const TextOptions& options)
      : contents_(contents),
        options_(options),
        opening_(OpeningOfCsv(contents.opening(), kLinesSearched)) {}

  absl::StatusOr<CsvHeader> Run() const {
    if (lines().empty()) return CsvHeader();
    UELU_ASSIGN_OR_RETURN(const std::optional<SplitLine> named, FirstThatNamesTheText());
    UELU_ASSIGN_OR_RETURN(const SplitLine header, named ? *named : ByShape());
    const std::string_view text = header.line->text;
    const std::size_t indent = text.find_first_not_of(' ');
    // With a space after each separator of the header, the rows have them too.
    bool spaced = header.cells.size() > 1;
    for (std::size_t at = 0; at + 1 < text.size(); ++at)
      spaced = spaced && (text[at] != header.separator || text[at + 1] == ' ');
    return CsvHeader{header.line->offset + indent,
                     {.separator = header.separator, .spaced = spaced && header.Filled() > 1}};
  }

 private:
  const std::vector<CsvLine>& lines() const { return opening_.lines; }

  // Splits the line at the kind of separator that first occurs outside quotes.
  SplitLine Split(const CsvLine& line) const {
    if (opening_.separators.size() == 1) return {line, opening_.separators.front()};
    bool quoted = false;
    for (const char next : line.text) {
      quoted = quoted != (next == '"');
      if (!quoted && absl::StrContains(",;\t", next)) return {line, next};
    }
    return {line, HasExtension(contents_.name(), {".tsv"}) ? '\t' : ','};
  }

  // The lines after one that leaves a cell's quote open are text, whatever they look like.
  static bool OpensQuotedCell(const CsvLine& line) {
    const std::size_t quote = line.text.find('"');
    return std::ranges::count(line.text, '"') % 2 == 1 &&
           (quote == 0 || absl::StrContains(",;\t", line.text[quote - 1]));
  }

  bool AllAboveAreNarrower(const SplitLine& header) const {
    return std::all_of(lines().data(), header.line, [&header](const CsvLine& line) {
      const SplitLine above(line, header.separator);
      return above.cells.size() != header.cells.size() || above.Filled() < header.Filled();
    });
  }

  bool AllBelowFit(const SplitLine& header) const {
    for (const CsvLine* line = header.line + 1; line <= &lines().back(); ++line) {
      const std::size_t width = SplitLine(*line, header.separator).cells.size();
      // The opening may end within its last line.
      if (width == 0 || (line == &lines().back() && line > header.line + 1)) return true;
      if (width != header.cells.size()) return false;
    }
    return header.line != &lines().back();
  }

  absl::StatusOr<std::optional<SplitLine>> FirstThatNamesTheText() const {
    const ColumnNames wanted = WantedColumns(options_);
    for (const CsvLine& line : lines()) {
      const bool first = &line == &lines().front();
      for (const char separator : Split(line).separator + opening_.separators) {
        SplitLine split(line, separator);
        if (!split.Names(wanted)) continue;
        if (first) return split;
        if (!options_.column.empty() && split.cells.size() > 1) return split;
        if (!split.CouldBeHeader() && options_.column.empty()) continue;
        if (!options_.column.empty() || line.after_blank_row || AllAboveAreNarrower(split))
          return split;
        return EitherIsHeader(line);
      }
      if (OpensQuotedCell(line)) break;
    }
    return std::nullopt;
  }

  enum class Role : std::uint8_t { kHeader, kRow, kEither };

  // A file of one column does not quote a row for a separator other than its own, so a row such as
  // "Come away; be gone" looks like a header below a title.
  static Role RoleOfWiderLine(const SplitLine& first, const SplitLine& wider) {
    if (first.cells.size() != 1 || !first.CouldBeHeader() || wider.separator == first.separator)
      return Role::kHeader;
    const bool above_numbers =
        std::ranges::any_of(SplitLine(wider.line[1], wider.separator).cells, IsNumberOrDate);
    const bool like_prose = absl::StrContains(wider.line->text, std::string{wider.separator, ' '});
    if (!like_prose)
      return above_numbers || wider.line->after_blank_row ? Role::kHeader : Role::kEither;
    const bool may_be_title =
        wider.line - first.line <= kMostLinesOfTitle &&
        (wider.line->after_blank_row || absl::StrContains(first.cells.front(), ' '));
    return above_numbers || may_be_title ? Role::kEither : Role::kRow;
  }

  // Finds the header when no line names the text column. It relies on a title being narrower than
  // the table, or having a blank row below it.
  absl::StatusOr<SplitLine> ByShape() const {
    SplitLine first = Split(lines().front());
    const bool stands_apart = lines().size() > 2 && lines()[1].after_blank_row &&
                              !lines()[2].after_blank_row &&
                              absl::StrContains(first.line->text, ' ');
    if (!first.IsSparse() && !stands_apart && first.CouldBeHeader()) return first;
    for (const CsvLine* line = first.line + 1; line <= &lines().back(); ++line) {
      if (OpensQuotedCell(line[-1])) break;
      SplitLine split = Split(*line);
      if (!split.CouldBeHeader() || !AllBelowFit(split)) continue;
      if (split.Filled() > 1 && AllAboveAreNarrower(split)) {
        const Role role = RoleOfWiderLine(first, split);
        if (role == Role::kRow) return first;
        if (role == Role::kEither) return EitherIsHeader(*line);
        return split;
      }
      if (line->after_blank_row && !first.CouldBeHeader()) return split;
      if (line == first.line + 1 && stands_apart) return EitherIsHeader(*line);
    }
    return first;
  }

  absl::Status EitherIsHeader(const CsvLine& line) const {
    return Invalid(contents_.path(), ":", line.number,
                   ": this line could name the columns, and so could line ", lines().front().number,
                   "; set text_column to the text's name in the one that does");
  }

  const Contents& contents_;
  const TextOptions& options_;
  CsvOpening opening_;
};

}  // namespace

absl::StatusOr<CsvHeader> FindCsvHeader(const Contents& contents, const TextOptions& options) {
  return HeaderSearch(contents, options).Run();
}

}  // namespace uelu::data
