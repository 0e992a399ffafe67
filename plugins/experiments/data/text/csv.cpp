#include "plugins/experiments/data/text/csv.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <arrow/array/array_binary.h>
#include <arrow/csv/reader.h>
#include <arrow/io/memory.h>
#include <arrow/memory_pool.h>
#include <arrow/table.h>

#include <algorithm>

#include "sdk/base/status.hpp"

namespace uelu::data {
namespace {

constexpr int kMaxCsvRowBytes = 64 << 20;

arrow::Result<std::shared_ptr<arrow::Table>> ParseCsv(std::string_view text) {
  const std::string_view header = text.substr(0, text.find('\n'));
  const std::size_t separator = header.find_first_of(",;\t");
  auto parsing = arrow::csv::ParseOptions::Defaults();
  if (separator != std::string_view::npos) parsing.delimiter = header[separator];
  parsing.newlines_in_values = true;
  auto reading = arrow::csv::ReadOptions::Defaults();
  reading.use_threads = false;  // so that an error has its row
  reading.block_size = kMaxCsvRowBytes;
  auto converting = arrow::csv::ConvertOptions::Defaults();
  converting.default_column_type = arrow::utf8();
  ARROW_ASSIGN_OR_RAISE(
      const auto reader,
      arrow::csv::TableReader::Make(
          arrow::io::IOContext(arrow::system_memory_pool()),
          std::make_shared<arrow::io::BufferReader>(std::make_shared<arrow::Buffer>(text)), reading,
          parsing, converting));
  return reader->Read();
}

// Whether the test holds for any cell. It is not applied to those after that one.
bool AnyCell(const arrow::ChunkedArray& column, const std::function<bool(std::string_view)>& test) {
  for (const std::shared_ptr<arrow::Array>& chunk : column.chunks()) {
    const auto& cells = static_cast<const arrow::StringArray&>(*chunk);
    for (std::int64_t row = 0; row < cells.length(); ++row) {
      if (test(cells.GetView(row))) return true;
    }
  }
  return false;
}

bool IsWording(std::string_view cell) {
  double number = 0;
  return !IsBlank(cell) && !absl::SimpleAtod(cell, &number);
}

}  // namespace

absl::Status AddCsv(std::string_view text, const TextOptions& options, Joiner& joiner) {
  const auto parsed = ParseCsv(absl::StripLeadingAsciiWhitespace(text));
  if (!parsed.ok()) {
    return Invalid(parsed.status().message(),
                   "; a cell that holds the separator needs quotes, and plain text needs a name "
                   "that ends in .txt");
  }
  const arrow::Table& table = **parsed;
  std::vector<Column> columns;
  columns.reserve(table.num_columns());
  for (int index = 0; index < table.num_columns(); ++index) {
    columns.push_back({table.field(index)->name(), AnyCell(*table.column(index), IsWording)});
  }
  UELU_ASSIGN_OR_RETURN(const int index, ChooseColumn(columns, options));
  if (options.column.empty()) {
    options.notice(
        absl::StrCat("it is read as a table, of which the column \"", columns[index].name,
                     "\" is the text; to train on all of the file, end its name in .txt"));
  }
  AnyCell(*table.column(index), [&joiner](std::string_view cell) {
    joiner.Add(cell);
    return joiner.full();
  });
  return absl::OkStatus();
}

}  // namespace uelu::data
