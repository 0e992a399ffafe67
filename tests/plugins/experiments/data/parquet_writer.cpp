#include "tests/plugins/experiments/data/parquet_writer.hpp"

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <parquet/column_writer.h>
#include <parquet/file_writer.h>

namespace uelu::testing {

std::string Parquet(const std::vector<std::optional<std::string>>& rows,
                    const std::vector<std::string>& columns) {
  namespace schema = parquet::schema;
  schema::NodeVector fields;
  for (const std::string& name : columns) {
    fields.push_back(schema::PrimitiveNode::Make(name, parquet::Repetition::OPTIONAL,
                                                 parquet::Type::BYTE_ARRAY));
  }
  const auto root = schema::GroupNode::Make("schema", parquet::Repetition::REQUIRED, fields);
  const auto sink = arrow::io::BufferOutputStream::Create().ValueOrDie();
  const auto file =
      parquet::ParquetFileWriter::Open(sink, std::static_pointer_cast<schema::GroupNode>(root));
  for (std::size_t first = 0; first < rows.size(); first += 2) {
    parquet::RowGroupWriter* group = file->AppendRowGroup();
    for (std::size_t count = 0; count < columns.size(); ++count) {
      auto* column = static_cast<parquet::ByteArrayWriter*>(group->NextColumn());
      for (std::size_t row = first; row < std::min(first + 2, rows.size()); ++row) {
        const std::int16_t defined = rows[row] ? 1 : 0;
        const parquet::ByteArray value(rows[row] ? *rows[row] : std::string_view());
        column->WriteBatch(1, &defined, nullptr, &value);
      }
    }
  }
  file->Close();
  return sink->Finish().ValueOrDie()->ToString();
}

std::string ParquetOfChats(const std::vector<Chat>& chats) {
  using parquet::Repetition;
  using parquet::schema::GroupNode;
  const auto string = [](const char* name) {
    return parquet::schema::PrimitiveNode::Make(name, Repetition::OPTIONAL,
                                                parquet::Type::BYTE_ARRAY);
  };
  const auto turn =
      GroupNode::Make("element", Repetition::REQUIRED, {string("role"), string("content")});
  const auto list = GroupNode::Make("messages", Repetition::REQUIRED,
                                    {GroupNode::Make("list", Repetition::REPEATED, {turn})},
                                    parquet::LogicalType::List());
  const auto root = GroupNode::Make("schema", Repetition::REQUIRED, {string("id"), list});
  const auto sink = arrow::io::BufferOutputStream::Create().ValueOrDie();
  const auto file =
      parquet::ParquetFileWriter::Open(sink, std::static_pointer_cast<GroupNode>(root));
  parquet::RowGroupWriter* group = file->AppendRowGroup();
  parquet::ByteArrayWriter* column = nullptr;
  const auto write = [&column](std::int16_t definition, std::int16_t repetition,
                               std::string_view text) {
    const parquet::ByteArray value(text);
    column->WriteBatch(1, &definition, &repetition, &value);
  };

  column = static_cast<parquet::ByteArrayWriter*>(group->NextColumn());
  for (std::size_t row = 0; row < chats.size(); ++row) write(1, 0, "chat-" + std::to_string(row));
  for (const bool roles : {true, false}) {
    column = static_cast<parquet::ByteArrayWriter*>(group->NextColumn());
    for (const Chat& chat : chats) {
      if (chat.empty()) write(0, 0, "");
      for (std::size_t i = 0; i < chat.size(); ++i)
        write(roles || chat[i] ? 2 : 1, i == 0 ? 0 : 1, roles ? "user" : chat[i].value_or(""));
    }
  }
  file->Close();
  return sink->Finish().ValueOrDie()->ToString();
}

}  // namespace uelu::testing
