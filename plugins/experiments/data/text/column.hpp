// Which column of a table, or field of a record, holds the text.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_COLUMN_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_COLUMN_HPP_

#include <absl/status/statusor.h>

#include <functional>
#include <string>
#include <vector>

namespace uelu::data {

struct TextOptions {
  std::string column;  // the setting `text_column`
  // Tells the user how a file was read, when it could be read in two ways.
  std::function<void(const std::string&)> notice;

  std::string WantedColumn() const { return column.empty() ? "text" : column; }
};

struct Column {
  std::string name;
  bool holds_text;
};

// The index of the column that the options name. If they name none, it is "text", or else the only
// one that holds text. Letter case counts only between names that are otherwise the same.
absl::StatusOr<int> ChooseColumn(const std::vector<Column>& columns, const TextOptions& options);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_COLUMN_HPP_
