#include "plugins/experiments/data/arrow/image_columns.hpp"

#include <absl/strings/match.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>

#include <fstream>
#include <type_traits>

#include "plugins/experiments/data/arrow/open_parquet.hpp"
#include "sdk/base/status.hpp"

namespace uelu::data {
namespace {

absl::Status NotAnImageTable(const std::filesystem::path& file, const std::exception& error) {
  for (const char* extension : {".zip", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".7z", ".rar"}) {
    if (absl::EndsWithIgnoreCase(file.native(), extension))
      return Invalid(file.string(), " is an archive; unpack it, and set image_dir to the folder");
  }
  std::string start(32, '\0');
  std::ifstream(file).read(start.data(), std::ssize(start));
  if (start.starts_with("version https://git-lfs"))
    return Invalid(file.string(), " is a Git LFS pointer; `git lfs pull` fetches the file");
  return Invalid(file.string(), " is not a whole Parquet file (", error.what(),
                 "); image_dir takes one, or a folder");
}

enum class CellKind { kImage, kLabel, kOther };

CellKind KindOfCells(const parquet::ColumnDescriptor& column) {
  const std::vector<std::string> path = column.path()->ToDotVector();
  const parquet::Type::type type = column.physical_type();
  if (column.max_repetition_level() > 0) return CellKind::kOther;
  if (type == parquet::Type::BYTE_ARRAY && column.logical_type()->is_none()) {
    const bool is_image = path.size() == 1 || (path.size() == 2 && path.back() == "bytes");
    return is_image ? CellKind::kImage : CellKind::kOther;
  }
  const bool is_label = type == parquet::Type::BYTE_ARRAY || type == parquet::Type::BOOLEAN ||
                        type == parquet::Type::INT32 || type == parquet::Type::INT64;
  return is_label && path.size() == 1 ? CellKind::kLabel : CellKind::kOther;
}

absl::StatusOr<ImageColumns> ListImageColumns(const std::filesystem::path& file) try {
  const std::shared_ptr<parquet::FileMetaData> metadata = OpenParquet(file)->metadata();
  ImageColumns columns;
  for (int index = 0; index < metadata->num_columns(); ++index) {
    const CellKind kind = KindOfCells(*metadata->schema()->Column(index));
    const std::string& name = metadata->schema()->GetColumnRoot(index)->name();
    if (kind == CellKind::kImage) columns.images.push_back(name);
    if (kind == CellKind::kLabel) columns.labels.push_back(name);
    if (kind == CellKind::kOther) columns.others.push_back(name);
  }
  if (const auto& entries = metadata->key_value_metadata())
    columns.huggingface = entries->Get("huggingface").ValueOr("");
  return columns;
} catch (const std::exception& error) {
  return NotAnImageTable(file, error);
}

template <typename Reader>
absl::Status VisitCellsAs(parquet::ColumnReader& column, const CellVisitor& visit) {
  auto& reader = static_cast<Reader&>(column);
  while (reader.HasNext()) {
    typename Reader::T value{};
    std::int16_t definition = 0;
    std::int64_t present = 0;
    if (reader.ReadBatch(1, &definition, nullptr, &value, &present) == 0)
      throw parquet::ParquetException("a page has fewer rows than it says");
    if (present == 0) {
      UELU_RETURN_IF_ERROR(visit(std::nullopt));
    } else if constexpr (std::is_same_v<Reader, parquet::ByteArrayReader>) {
      UELU_RETURN_IF_ERROR(visit(std::string_view(value)));
    } else {
      UELU_RETURN_IF_ERROR(visit(std::to_string(value)));
    }
  }
  return absl::OkStatus();
}

absl::Status VisitCellsOfGroup(parquet::ColumnReader& column, const CellVisitor& visit) {
  switch (column.type()) {
    case parquet::Type::BOOLEAN:
      return VisitCellsAs<parquet::BoolReader>(column, visit);
    case parquet::Type::INT32:
      return VisitCellsAs<parquet::Int32Reader>(column, visit);
    case parquet::Type::INT64:
      return VisitCellsAs<parquet::Int64Reader>(column, visit);
    default:
      return VisitCellsAs<parquet::ByteArrayReader>(column, visit);
  }
}

absl::Status VisitCells(const std::filesystem::path& file, const std::string& column,
                        const CellVisitor& visit) try {
  const auto reader = OpenParquet(file);
  const parquet::SchemaDescriptor& schema = *reader->metadata()->schema();
  for (int index = 0; index < schema.num_columns(); ++index) {
    if (schema.GetColumnRoot(index)->name() != column ||
        KindOfCells(*schema.Column(index)) == CellKind::kOther)
      continue;
    for (int group = 0; group < reader->metadata()->num_row_groups(); ++group)
      UELU_RETURN_IF_ERROR(VisitCellsOfGroup(*reader->RowGroup(group)->Column(index), visit));
    return absl::OkStatus();
  }
  return Invalid(file.string(), " has no column ", column, ", which the training set has");
} catch (const std::exception& error) {
  return NotAnImageTable(file, error);
}

}  // namespace

const ImageColumnReaders kUeluImageColumnReaders = {ListImageColumns, VisitCells};

}  // namespace uelu::data
