// The text column of a Parquet file.
#include <absl/strings/str_replace.h>
#include <arrow/memory_pool.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>

#include "plugins/experiments/data/arrow/arrow_readers.hpp"
#include "sdk/base/status.hpp"
#include "sdk/base/unicode.hpp"

namespace uelu::data {
namespace {

std::vector<Column> ColumnsOf(const parquet::SchemaDescriptor& schema) {
  std::vector<Column> columns;
  for (int index = 0; index < schema.num_columns(); ++index) {
    const parquet::ColumnDescriptor& column = *schema.Column(index);
    columns.push_back(
        {column.path()->ToDotString(), column.physical_type() == parquet::Type::BYTE_ARRAY &&
                                           column.max_repetition_level() == 0});
  }
  return columns;
}

absl::Status AddRow(std::string_view row, std::int64_t number, Joiner& joiner) {
  for (std::size_t position = 0; position < row.size();) {
    if (static_cast<unsigned char>(row[position]) < 0x80) {
      ++position;
    } else if (!NextCodePoint(row, position))
      return Invalid("row ", number, " is invalid UTF-8; save the column as UTF-8");
  }
  joiner.Add(absl::StrReplaceAll(row, {{"\r\n", "\n"}}));
  return absl::OkStatus();
}

}  // namespace

absl::Status ReadParquet(const std::filesystem::path& path, const TextOptions& options,
                         Joiner& joiner) try {
  parquet::ReaderProperties properties(arrow::system_memory_pool());
  properties.enable_buffered_stream();  // Else a whole column chunk is read for its first rows.
  properties.set_page_checksum_verification(true);
  const auto file = parquet::ParquetFileReader::OpenFile(path.string(), false, properties);
  UELU_ASSIGN_OR_RETURN(const int index,
                        ChooseColumn(ColumnsOf(*file->metadata()->schema()), options));

  std::int64_t number = 0;
  for (int group = 0; group < file->metadata()->num_row_groups() && !joiner.full(); ++group) {
    const auto column =
        std::static_pointer_cast<parquet::ByteArrayReader>(file->RowGroup(group)->Column(index));
    while (!joiner.full() && column->HasNext()) {
      parquet::ByteArray value;
      std::int16_t definition = 0;
      std::int64_t present = 0;
      if (column->ReadBatch(1, &definition, nullptr, &value, &present) == 0)
        return Invalid("row ", number + 1, " is damaged");
      UELU_RETURN_IF_ERROR(AddRow(present == 0 ? "" : std::string_view(value), ++number, joiner));
    }
  }
  return absl::OkStatus();
} catch (const std::exception& error) {
  return Invalid("not a whole Parquet file (", error.what(), "); remove or replace it");
}

}  // namespace uelu::data
