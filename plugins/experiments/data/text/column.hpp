// Which column of a table, or field of a record, holds the text.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_COLUMN_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_COLUMN_HPP_

#include <absl/status/statusor.h>

#include <string>

#include "plugins/experiments/data/text/options.hpp"
#include "plugins/experiments/data/text/record.hpp"

namespace uelu::data {

// The first name is the setting `text_column` as it stands, or "text" if that is empty. If the
// setting is a list, such as "prompt,answer", each of its names follows.
ColumnNames WantedColumns(const TextOptions& options);

// The field of that name, or null. An exact match is preferred to one that ignores letter case.
const Field* FindField(Record record, std::string_view name);

// The columns that the options name. If they name none, it is "text", or else the one that clearly
// holds the text, which takes a pass over all the records. None if no record has fields. Messages
// start with `file`.
absl::StatusOr<ColumnNames> ChooseColumns(const RecordScan& scan, const std::string& file,
                                          const TextOptions& options);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_COLUMN_HPP_
