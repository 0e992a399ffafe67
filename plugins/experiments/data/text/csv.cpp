#include "plugins/experiments/data/text/csv.hpp"

#include <absl/strings/str_cat.h>

#include <set>

#include "plugins/experiments/data/text/column_values.hpp"
#include "plugins/experiments/data/text/csv_header.hpp"
#include "plugins/experiments/data/text/documents.hpp"
#include "sdk/base/csv.hpp"
#include "sdk/base/status.hpp"

namespace uelu::data {
namespace {

// One pass over the rows below the header.
class CsvRows {
 public:
  CsvRows(const Contents& contents, const CsvHeader& header)
      : path_(contents.path()), text_(contents.Read()), reader_(text_, path_, header.dialect) {
    text_.Skip(header.offset);
  }

  absl::Status Visit(const RecordVisitor& visit) {
    UELU_RETURN_IF_ERROR(ReadHeader());
    for (bool more = true; more;) {
      UELU_ASSIGN_OR_RETURN(more, reader_.Next());
      // Files that were joined by cat repeat their header.
      if (!more || (header_.size() > 1 && std::ranges::equal(reader_.cells(), header_))) continue;
      const absl::Status fit = FillFields();
      const absl::StatusOr<bool> visited = fit.ok() ? visit(fields_) : fit;
      if (!visited.ok()) return At(absl::StrCat(path_, ":", reader_.line()), visited.status());
      more = *visited;
    }
    return absl::OkStatus();
  }

  const CsvReader& reader() const { return reader_; }

 private:
  absl::Status ReadHeader() {
    UELU_RETURN_IF_ERROR(reader_.Next().status());
    header_.assign(reader_.cells().begin(), reader_.cells().end());
    std::set<std::string_view> seen;
    for (const std::string& cell : header_) {
      const std::string_view name = absl::StripAsciiWhitespace(cell);
      const bool usable = !name.empty() && seen.insert(name).second;
      names_.push_back(usable ? std::string(name) : absl::StrCat("column ", names_.size() + 1));
      if (!name.empty()) least_cells_ = names_.size();
    }
    for (const std::string& name : names_) fields_.push_back({name, Field::Kind::kCell});
    return absl::OkStatus();
  }

  // Separators at the end of the header or of a row do not count.
  absl::Status FillFields() {
    std::span<const std::string> cells = reader_.cells();
    while (cells.size() > header_.size() && IsBlank(cells.back()))
      cells = cells.first(cells.size() - 1);
    if (cells.size() < least_cells_ || cells.size() > header_.size()) {
      return Invalid("the row has ", cells.size(), cells.size() == 1 ? " cell" : " cells",
                     " where the header has ", header_.size(),
                     "; a cell that holds the separator or a line end needs quotes, and plain text "
                     "needs plain_text = true");
    }
    for (std::size_t i = 0; i < fields_.size(); ++i)
      fields_[i].text = i < cells.size() ? std::string_view(cells[i]) : "";
    return absl::OkStatus();
  }

  std::string path_;
  TextCursor text_;
  CsvReader reader_;
  std::vector<std::string> header_;
  ColumnNames names_;  // all different
  std::size_t least_cells_ = 0;
  std::vector<Field> fields_;
};

// pandas and Excel quote cells between tabs as they do between commas. But GLUE's and most other
// TSV files never do, and a sentence there may open with a quote that it does not close. So this
// tries both readings on the whole file.
absl::StatusOr<bool> QuotesItsCells(const Contents& contents, CsvHeader header) {
  header.dialect.quoting = false;
  bool any_quote = false;
  const absl::Status literally = CsvRows(contents, header).Visit([&any_quote](Record row) {
    for (const Field& cell : row) any_quote = any_quote || cell.text.starts_with('"');
    return true;
  });
  if (!literally.ok() || !any_quote) return true;

  header.dialect.quoting = true;
  CsvRows rows(contents, header);
  std::int64_t spanning = 0;  // the first line whose cell goes on in the next
  bool one_column = false;
  const absl::Status with_quotes = rows.Visit([&](Record row) {
    one_column = row.size() == 1;
    for (const Field& cell : row) {
      if (spanning == 0 && absl::StrContains(cell.text, '\n')) spanning = rows.reader().line();
    }
    return true;
  });
  if (!with_quotes.ok()) return rows.reader().saw_doubled_quote() || (one_column && spanning > 0);
  if (spanning == 0 || one_column) return true;
  return Invalid(contents.path(), ":", spanning,
                 ": a quotation mark opens a cell of several lines, but each of them is also a "
                 "whole row. If they are rows, put quotes around this cell and double its own; if "
                 "not, save the file with commas");
}

// Refuses a column name that looks like a sentence: the file probably has no header, and would lose
// its first row. A survey does name its columns with questions, so the header is accepted if
// another column has a word, such as "id", above a number.
absl::Status CheckNameOfColumn(const std::string& name, const Contents& contents,
                               const RecordScan& scan) {
  constexpr std::size_t kLongestName = 60;  // in bytes, for a script that has no spaces
  const auto spaces = std::ranges::count(name, ' ');
  const bool like_sentence = spaces >= 4 || name.size() > kLongestName ||
                             (spaces > 0 && absl::StrContains(".!?", name.back()));
  if (!like_sentence) return absl::OkStatus();
  bool word_above_number = false;
  UELU_RETURN_IF_ERROR(scan({}, [&](Record first_row) {
    word_above_number = std::ranges::any_of(first_row, [&name](const Field& cell) {
      // The first name is empty above pandas' index.
      const bool is_word =
          cell.name == "column 1" || std::ranges::none_of(cell.name, absl::ascii_isdigit);
      return cell.name != name && is_word && IsNumberOrDate(cell.text);
    });
    return false;
  }));
  if (word_above_number) return absl::OkStatus();
  return Invalid(contents.path(), ": the header looks like a row of text (\"", name,
                 "\"); add a line above it that names the columns, with \"text\" for this one, or "
                 "set text_column to that name");
}

}  // namespace

absl::Status AddCsv(const Contents& contents, const TextOptions& options, Joiner& joiner) {
  UELU_ASSIGN_OR_RETURN(CsvHeader header, FindCsvHeader(contents, options));
  if (header.dialect.separator == '\t') {
    UELU_ASSIGN_OR_RETURN(header.dialect.quoting, QuotesItsCells(contents, header));
  }
  const RecordScan scan = [&](const ColumnNames&, const RecordVisitor& visit) {
    return CsvRows(contents, header).Visit(visit);
  };
  UELU_ASSIGN_OR_RETURN(const ColumnNames columns, ChooseColumns(scan, contents.path(), options));
  if (options.column.empty() && !columns.empty())
    UELU_RETURN_IF_ERROR(CheckNameOfColumn(columns.front(), contents, scan));
  return AddDocuments(scan, columns, contents.path(), options, joiner);
}

}  // namespace uelu::data
