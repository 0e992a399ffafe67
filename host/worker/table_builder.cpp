#include "host/worker/table_builder.hpp"

namespace uelu::host {

void TableBuilder::Append(const Row& row) {
  if (row.empty() && indices_.empty()) return;  // a table with no columns has no rows
  auto& cells = rows_.emplace_back();
  for (const auto& [column, value] : row)
    cells.emplace_back(indices_.try_emplace(column, indices_.size()).first->second, value);
}

Table TableBuilder::Build() const {
  const std::size_t width = indices_.size();
  Table table{name_};
  table.columns.resize(width);
  for (const auto& [column, index] : indices_) table.columns[index] = column;
  table.values.resize(rows_.size() * width);
  table.present.resize(rows_.size() * width);
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    for (const auto& [index, value] : rows_[row]) {
      table.values[row * width + index] = value;
      table.present[row * width + index] = 1;
    }
  }
  return table;
}

}  // namespace uelu::host
