// The strings and chats of a Parquet file, a row at a time.
#include <arrow/util/utf8.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>

#include <optional>
#include <utility>

#include "plugins/experiments/data/arrow/arrow_readers.hpp"
#include "plugins/experiments/data/arrow/open_parquet.hpp"
#include "sdk/base/status.hpp"

namespace uelu::data {
namespace {

// Parquet stores each leaf of its schema apart. A list of turns is a leaf of all the roles, and
// another of all the contents.
struct Column {
  std::string name;
  Field::Kind kind = Field::Kind::kOther;
  Field::Depth depth = Field::Depth::kField;
  std::vector<int> leaves{};  // that its text is read from, in order
};

// The outermost list that holds the leaf, or else the leaf.
const parquet::schema::Node& ColumnOf(const parquet::ColumnDescriptor& leaf) {
  const parquet::schema::Node* column = leaf.schema_node().get();
  for (const auto* node = column; node->parent() != nullptr; node = node->parent()) {
    if (node->is_repeated() || node->logical_type()->is_list()) column = node;
  }
  return *column;
}

// The leaves of a list that hold the text of a chat's turns. Empty if the list is not a chat.
std::vector<int> SpeechAmong(const std::vector<int>& leaves,
                             const parquet::SchemaDescriptor& schema) {
  const auto path_of = [&schema](int leaf) { return schema.Column(leaf)->path()->ToDotVector(); };
  std::size_t depth = SIZE_MAX;  // of a turn's keys
  for (const int leaf : leaves) {
    if (IsAmong(schema.Column(leaf)->name(), kSpeakerKeys))
      depth = std::min(depth, path_of(leaf).size());
  }
  std::vector<int> speech;
  for (const std::string_view key : kSpeechKeys) {
    for (const int leaf : leaves) {
      const std::vector<std::string> path = path_of(leaf);
      if (path.size() < depth || !IsSameName(path[depth - 1], key)) continue;
      // Content may be a list of parts, or of strings, whose path goes on ".list.element".
      if (IsAmong(path.back(), kSpeechKeys) || path.size() == depth + 2) speech.push_back(leaf);
    }
  }
  return speech;
}

// Excludes dates and decimals, whose stored number is not the value that they represent.
bool IsPlainNumber(const parquet::ColumnDescriptor& leaf) {
  using parquet::Type;
  constexpr std::array kTypes = {Type::BOOLEAN, Type::INT32, Type::INT64, Type::FLOAT,
                                 Type::DOUBLE};
  return std::ranges::count(kTypes, leaf.physical_type()) > 0 &&
         (leaf.logical_type()->is_none() || leaf.logical_type()->is_int());
}

std::vector<Column> ColumnsOf(const parquet::SchemaDescriptor& schema) {
  std::vector<Column> columns;
  const parquet::schema::Node* last = nullptr;
  for (int index = 0; index < schema.num_columns(); ++index) {
    const parquet::ColumnDescriptor& leaf = *schema.Column(index);
    const parquet::schema::Node& node = ColumnOf(leaf);
    if (std::exchange(last, &node) != &node) columns.push_back({node.path()->ToDotString()});
    Column& column = columns.back();
    if (column.name != node.name()) column.depth = Field::Depth::kNested;
    const bool holds_strings = leaf.physical_type() == parquet::Type::BYTE_ARRAY;
    if (holds_strings) column.kind = Field::Kind::kString;
    if (leaf.max_repetition_level() > 0) column.kind = Field::Kind::kList;
    if (holds_strings || (column.kind == Field::Kind::kOther && IsPlainNumber(leaf)))
      column.leaves.push_back(index);
  }
  for (Column& column : columns) {
    if (column.kind != Field::Kind::kList) continue;
    if (std::vector<int> speech = SpeechAmong(column.leaves, schema); !speech.empty()) {
      column.kind = Field::Kind::kChat;
      column.leaves = std::move(speech);
    }
  }
  return columns;
}

// The values of one leaf in one row group, as text.
class LeafReader {
 public:
  explicit LeafReader(std::shared_ptr<parquet::ColumnReader> reader) : reader_(std::move(reader)) {}

  // The next row's value, or nothing for a null. It is valid until the next call.
  std::optional<std::string_view> NextValue() {
    if (!ReadValue()) throw parquet::ParquetException("a column ends early");
    return present_ == 0 ? std::nullopt : std::optional(value_);
  }

  // The text of each element of the next row's list.
  std::vector<std::string> NextList() {
    if (!read_ahead_) NextValue();
    // A value's repetition level is 0 if it starts a row, and 1 if it starts another element. So a
    // list's end shows only in the next row's first value.
    std::vector<std::string> elements;
    do {
      if (elements.empty() || repetition_ == 1) elements.emplace_back();
      AppendLine(value_, elements.back());
      read_ahead_ = ReadValue();
    } while (read_ahead_ && repetition_ > 0);
    return elements;
  }

 private:
  bool ReadValue() {
    switch (reader_->type()) {
      case parquet::Type::BOOLEAN:
        return ReadAs<parquet::BoolReader>();
      case parquet::Type::INT32:
        return ReadAs<parquet::Int32Reader>();
      case parquet::Type::INT64:
        return ReadAs<parquet::Int64Reader>();
      case parquet::Type::FLOAT:
        return ReadAs<parquet::FloatReader>();
      case parquet::Type::DOUBLE:
        return ReadAs<parquet::DoubleReader>();
      default:
        return ReadAs<parquet::ByteArrayReader>();
    }
  }

  template <typename Reader>
  bool ReadAs() {
    typename Reader::T value{};
    std::int16_t definition = 0;
    auto& reader = static_cast<Reader&>(*reader_);
    if (reader.ReadBatch(1, &definition, &repetition_, &value, &present_) == 0) return false;
    value_ = present_ == 0 ? "" : TextOf(value);
    return true;
  }

  static std::string_view TextOf(parquet::ByteArray value) { return std::string_view(value); }
  static std::string_view TextOf(bool value) { return value ? "true" : "false"; }
  std::string_view TextOf(auto number) { return spelling_ = SpellingOf(number); }

  std::shared_ptr<parquet::ColumnReader> reader_;
  std::string_view value_;
  std::string spelling_;
  std::int64_t present_ = 0;
  std::int16_t repetition_ = 0;
  bool read_ahead_ = false;
};

// The fields of one column in one row group.
class FieldReader {
 public:
  FieldReader(const Column& column, parquet::RowGroupReader& group) : column_(&column) {
    for (const int leaf : column.leaves) leaves_.emplace_back(group.Column(leaf));
  }

  // The next row's field, which is valid until the next call.
  Field NextRow() {
    const bool is_list = column_->kind == Field::Kind::kList || column_->kind == Field::Kind::kChat;
    const std::optional<std::string_view> text =
        is_list ? JoinLists() : leaves_.front().NextValue();
    if (!text) return {column_->name, Field::Kind::kNull, {}, column_->depth};
    if (!arrow::util::ValidateUTF8(*text)) return {column_->name, Field::Kind::kBinary};
    return {column_->name, column_->kind, *text, column_->depth};
  }

 private:
  // Puts each element together from its leaves.
  std::optional<std::string_view> JoinLists() {
    std::vector<std::vector<std::string>> lists;
    for (LeafReader& leaf : leaves_) lists.push_back(leaf.NextList());
    joined_.clear();
    for (std::size_t element = 0; element < lists.front().size(); ++element) {
      std::string_view last;
      for (const std::vector<std::string>& list : lists) {
        // Some servers give a turn's reasoning under two names.
        const std::string_view text = list.at(element);
        if (text != last || column_->kind != Field::Kind::kChat) AppendLine(text, joined_);
        last = text;
      }
    }
    return joined_.empty() ? std::nullopt : std::optional<std::string_view>(joined_);
  }

  const Column* column_;
  std::vector<LeafReader> leaves_;
  std::string joined_;
};

}  // namespace

absl::Status ScanParquet(const std::filesystem::path& path, const ColumnNames& wanted,
                         const RecordVisitor& visit) try {
  arrow::util::InitializeUTF8();
  const auto file = OpenParquet(path);
  const std::vector<Column> columns = ColumnsOf(*file->metadata()->schema());
  const auto is_wanted = [&wanted](const Column& column) { return IsAmong(column.name, wanted); };
  const bool any_wanted = std::ranges::any_of(columns, is_wanted);

  std::vector<Field> fields;
  for (const Column& column : columns) {
    const bool is_list = column.kind == Field::Kind::kList;
    fields.push_back({column.name, is_list ? Field::Kind::kList : Field::Kind::kOther});
  }
  std::int64_t number = 0;
  for (int index = 0; index < file->metadata()->num_row_groups(); ++index) {
    const std::shared_ptr<parquet::RowGroupReader> group = file->RowGroup(index);
    std::vector<std::pair<Field*, FieldReader>> readers;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const Column& column = columns[i];
      const bool needed = any_wanted ? is_wanted(column) : column.kind != Field::Kind::kOther;
      if (needed && !column.leaves.empty())
        readers.emplace_back(&fields[i], FieldReader(column, *group));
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
