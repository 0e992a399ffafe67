#include "plugins/experiments/data/text/parquet.hpp"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <arrow/memory_pool.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>

#include "sdk/base/status.hpp"
#include "sdk/base/unicode.hpp"

namespace uelu::data {
namespace {

absl::StatusOr<int> FindTextColumn(const parquet::SchemaDescriptor& schema) {
  std::vector<int> candidates;
  std::vector<std::string> names;
  for (int index = 0; index < schema.num_columns(); ++index) {
    const parquet::ColumnDescriptor& column = *schema.Column(index);
    names.push_back(column.path()->ToDotString());
    if (column.physical_type() != parquet::Type::BYTE_ARRAY) continue;
    if (column.max_repetition_level() > 0) continue;
    if (absl::EqualsIgnoreCase(names.back(), "text")) return index;
    candidates.push_back(index);
  }
  if (candidates.size() == 1) return candidates.front();
  return absl::InvalidArgumentError(absl::StrCat("no column of strings is named \"text\" (it has ",
                                                 absl::StrJoin(names, ", "), "); rename one"));
}

absl::Status AddRow(std::string_view row, std::int64_t number, Joiner& joiner) {
  for (std::size_t position = 0; position < row.size();) {
    if (static_cast<unsigned char>(row[position]) < 0x80) {
      ++position;
    } else if (!NextCodePoint(row, position)) {
      return absl::InvalidArgumentError(
          absl::StrCat("row ", number, " is invalid UTF-8; save the column as UTF-8"));
    }
  }
  joiner.Add(absl::StrReplaceAll(row, {{"\r\n", "\n"}}));
  return absl::OkStatus();
}

absl::Status ReadRows(const std::filesystem::path& path, Joiner& joiner) {
  parquet::ReaderProperties properties(arrow::system_memory_pool());
  properties.enable_buffered_stream();  // Else a whole column chunk is read for its first rows.
  properties.set_page_checksum_verification(true);
  const auto file = parquet::ParquetFileReader::OpenFile(path.string(), false, properties);
  UELU_ASSIGN_OR_RETURN(const int index, FindTextColumn(*file->metadata()->schema()));

  std::int64_t number = 0;
  for (int group = 0; group < file->metadata()->num_row_groups() && !joiner.full(); ++group) {
    const auto column =
        std::static_pointer_cast<parquet::ByteArrayReader>(file->RowGroup(group)->Column(index));
    while (!joiner.full() && column->HasNext()) {
      parquet::ByteArray value;
      std::int16_t definition = 0;
      std::int64_t present = 0;
      if (column->ReadBatch(1, &definition, nullptr, &value, &present) == 0) {
        return absl::InvalidArgumentError(absl::StrCat("row ", number + 1, " is damaged"));
      }
      UELU_RETURN_IF_ERROR(AddRow(present == 0 ? "" : std::string_view(value), ++number, joiner));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ReadParquet(const std::filesystem::path& path, Joiner& joiner) {
  try {
    return ReadRows(path, joiner);
  } catch (const std::exception& error) {
    return absl::InvalidArgumentError(
        absl::StrCat("not a whole Parquet file (", error.what(), "); remove or replace it"));
  }
}

}  // namespace uelu::data
