// Which column of a table, or field of a record, holds the text.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_COLUMN_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_COLUMN_HPP_

#include <absl/status/statusor.h>

#include <string>

#include "plugins/experiments/data/text/options.hpp"
#include "plugins/experiments/data/text/record.hpp"

namespace uelu::data {

// The column that is named, or else "text"; and then each name of a list such as "prompt,answer".
ColumnNames WantedColumns(const TextOptions& options);

// The field of that name, if any. Letter case counts only between names that are otherwise alike.
const Field* FindField(Record record, std::string_view name);

// The columns that the options name. If they name none, it is "text", or else the one that clearly
// holds the text, which takes a pass over all the records. None if no record has fields. Messages
// start with `file`.
absl::StatusOr<ColumnNames> ChooseColumns(const RecordScan& scan, const std::string& file,
                                          const TextOptions& options);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_COLUMN_HPP_
