// Reading CSV and TSV a row at a time, whether a script wrote it or a spreadsheet saved it.
#ifndef UELU_SDK_BASE_CSV_HPP_
#define UELU_SDK_BASE_CSV_HPP_

#include <absl/status/statusor.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sdk/base/text_cursor.hpp"

namespace uelu {

struct CsvDialect {
  char separator = ',';
  bool quoting = true;    // as in RFC 4180; otherwise a quotation mark is text like any other
  bool spaced = false;    // spaces at the start of a cell are skipped
  bool comments = false;  // a line that starts with # is skipped
};

class CsvReader {
 public:
  CsvReader(TextCursor& text, std::string name, CsvDialect dialect);

  // Moves to the next row that has more than separators and spaces. False at the end. A quote that
  // is not closed, or that closes before its cell ends, is an error that starts "name:line:".
  absl::StatusOr<bool> Next();

  std::span<const std::string> cells() const { return std::span(cells_).first(count_); }
  // The line on which the current row starts.
  std::int64_t line() const { return line_; }
  // Whether any row so far had "" inside a quoted cell. That is evidence of RFC 4180 quoting.
  bool saw_doubled_quote() const { return saw_doubled_quote_; }

 private:
  absl::Status ReadCell(std::string& cell);
  absl::Status ReadQuoted(std::string& cell);
  void ReadUntil(char end, std::string& cell);

  TextCursor& text_;
  std::string name_;
  CsvDialect dialect_;
  std::vector<std::string> cells_;  // of which the first `count_` are the row's
  std::size_t count_ = 0;
  std::int64_t line_ = 0;
  bool last_was_quoted_ = false;
  bool saw_doubled_quote_ = false;
};

struct CsvLine {
  std::string_view text;
  std::size_t offset = 0;
  std::int64_t number = 0;
  bool after_blank_row = false;
};

// The first lines of a file, among which to look for its header. They are split at line ends
// without regard to quotes, so that a stray quote in a title cannot swallow the header.
struct CsvOpening {
  std::vector<CsvLine> lines{};      // without blank rows, or a line such as Excel's "sep=;"
  std::string separators = ",;\t|";  // those to try; a "sep=" line leaves only its own
};
CsvOpening OpeningOfCsv(std::string_view text, std::size_t most_lines);

// The line's cells, without the spaces around them. None if it is blank, or is not a whole row.
std::vector<std::string> SplitCsvLine(std::string_view line, char separator);

}  // namespace uelu

#endif  // UELU_SDK_BASE_CSV_HPP_
