// The text of records in JSON.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_JSON_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_JSON_HPP_

#include <absl/status/status.h>

#include <string>
#include <string_view>

#include "plugins/experiments/data/text/column.hpp"
#include "plugins/experiments/data/text/joiner.hpp"

namespace uelu::data {

// The fields of the first line, if that is a whole object.
std::vector<Column> FieldsOfFirstLine(std::string_view text);

// `text` has a record on each line, or is an array of records, or an object with one such array. A
// record is an object or a string. Messages start with `name` and the line or record.
absl::Status AddJson(std::string_view text, const std::string& name, const TextOptions& options,
                     Joiner& joiner);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_JSON_HPP_
