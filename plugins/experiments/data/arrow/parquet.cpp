// The strings and chats of a Parquet file, a row at a time.
#include <arrow/memory_pool.h>
#include <arrow/util/utf8.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>

#include "plugins/experiments/data/arrow/arrow_readers.hpp"
#include "sdk/base/status.hpp"

namespace uelu::data {
namespace {

// Parquet stores each leaf of its schema apart. A list of turns is a leaf of all the roles, and
// another of all the contents.
struct Leaf {
  int index = 0;
  std::string name;  // of the outermost column, if the leaf is in a list
  Field::Kind kind = Field::Kind::kOther;
  Field::Depth depth = Field::Depth::kField;
  bool holds_strings = false;
};

// The leaf of the list `name` that has what its turns say, or -1 if it is not a chat.
int SpeechLeafOf(const parquet::SchemaDescriptor& schema, const std::string& name) {
  bool has_speaker = false;
  int speech = -1;
  for (int index = 0; index < schema.num_columns(); ++index) {
    const parquet::ColumnDescriptor& leaf = *schema.Column(index);
    if (schema.GetColumnRoot(index)->name() != name) continue;
    has_speaker = has_speaker || IsAmong(leaf.name(), kSpeakerKeys);
    // The leaf's own name is "element" if the content is a list of strings.
    const std::vector<std::string> path = leaf.path()->ToDotVector();
    const bool speaks = IsAmong(leaf.name(), kSpeechKeys) ||
                        (path.size() > 3 && IsAmong(path[path.size() - 3], kSpeechKeys));
    if (speech < 0 && speaks && leaf.physical_type() == parquet::Type::BYTE_ARRAY) speech = index;
  }
  return has_speaker ? speech : -1;
}

std::vector<Leaf> LeavesOf(const parquet::SchemaDescriptor& schema) {
  std::vector<Leaf> leaves;
  for (int index = 0; index < schema.num_columns(); ++index) {
    const parquet::ColumnDescriptor& column = *schema.Column(index);
    Leaf leaf{.index = index,
              .name = column.path()->ToDotString(),
              .holds_strings = column.physical_type() == parquet::Type::BYTE_ARRAY};
    if (column.max_repetition_level() > 0) {
      leaf.name = schema.GetColumnRoot(index)->name();
      const int speech = SpeechLeafOf(schema, leaf.name);
      if (speech >= 0 && speech != index) continue;
      leaf.kind = speech == index ? Field::Kind::kChat : Field::Kind::kList;
    } else {
      if (leaf.holds_strings) leaf.kind = Field::Kind::kString;
      if (leaf.name != column.name()) leaf.depth = Field::Depth::kNested;
    }
    leaves.push_back(std::move(leaf));
  }
  return leaves;
}

// The strings of one leaf in one row group.
class LeafReader {
 public:
  LeafReader(const Leaf& leaf, parquet::RowGroupReader& group)
      : leaf_(&leaf),
        column_(std::static_pointer_cast<parquet::ByteArrayReader>(group.Column(leaf.index))) {}

  // The next row's value, which is valid until the next call.
  Field NextRow() {
    if (!read_ahead_ && !ReadValue()) throw parquet::ParquetException("a column ends early");
    Field field{leaf_->name, present_ == 0 ? Field::Kind::kNull : leaf_->kind, value_,
                leaf_->depth};
    if (leaf_->kind != Field::Kind::kString) {
      // A list's end shows only in the next row's first value, whose repetition level is 0.
      joined_.clear();
      do {
        AppendLine(value_, joined_);
        read_ahead_ = ReadValue();
      } while (read_ahead_ && repetition_ > 0);
      field.kind = joined_.empty() ? Field::Kind::kNull : leaf_->kind;
      field.text = joined_;
    }
    if (!arrow::util::ValidateUTF8(field.text)) return {leaf_->name, Field::Kind::kBinary};
    return field;
  }

 private:
  bool ReadValue() {
    parquet::ByteArray value;
    std::int16_t definition = 0;
    if (column_->ReadBatch(1, &definition, &repetition_, &value, &present_) == 0) return false;
    value_ = present_ == 0 ? "" : std::string_view(value);
    return true;
  }

  const Leaf* leaf_;
  std::shared_ptr<parquet::ByteArrayReader> column_;
  std::string_view value_;
  std::int64_t present_ = 0;
  std::int16_t repetition_ = 0;
  bool read_ahead_ = false;
  std::string joined_;
};

}  // namespace

absl::Status ScanParquet(const std::filesystem::path& path, const ColumnNames& wanted,
                         const RecordVisitor& visit) try {
  arrow::util::InitializeUTF8();
  parquet::ReaderProperties properties(arrow::system_memory_pool());
  properties.enable_buffered_stream();  // Else a whole column chunk is read for its first rows.
  properties.set_page_checksum_verification(true);
  const auto file = parquet::ParquetFileReader::OpenFile(path.string(), false, properties);
  const std::vector<Leaf> leaves = LeavesOf(*file->metadata()->schema());
  const auto is_wanted = [&wanted](const Leaf& leaf) { return IsAmong(leaf.name, wanted); };
  const bool any_wanted = std::ranges::any_of(leaves, is_wanted);

  std::vector<Field> fields;
  for (const Leaf& leaf : leaves) {
    const bool is_list = leaf.kind == Field::Kind::kList;
    fields.push_back({leaf.name, is_list ? Field::Kind::kList : Field::Kind::kOther});
  }
  std::int64_t number = 0;
  for (int index = 0; index < file->metadata()->num_row_groups(); ++index) {
    const std::shared_ptr<parquet::RowGroupReader> group = file->RowGroup(index);
    std::vector<std::pair<Field*, LeafReader>> readers;
    for (std::size_t i = 0; i < leaves.size(); ++i) {
      if (leaves[i].holds_strings && (!any_wanted || is_wanted(leaves[i])))
        readers.emplace_back(&fields[i], LeafReader(leaves[i], *group));
    }
    for (std::int64_t row = group->metadata()->num_rows(); row > 0; --row) {
      ++number;
      for (auto& [field, reader] : readers) *field = reader.NextRow();
      const absl::StatusOr<bool> more = visit(fields);
      if (!more.ok()) return At(absl::StrCat(path.string(), ": row ", number), more.status());
      if (!*more) return absl::OkStatus();
    }
  }
  return absl::OkStatus();
} catch (const std::exception& error) {
  return Invalid(path.string(), ": not a whole Parquet file (", error.what(),
                 "); remove or replace it");
}

}  // namespace uelu::data
