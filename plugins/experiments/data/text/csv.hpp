// The text column of a CSV or TSV file. Arrow's headers stay behind this one.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_CSV_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_CSV_HPP_

#include <absl/status/status.h>

#include <string_view>

#include "plugins/experiments/data/text/column.hpp"
#include "plugins/experiments/data/text/joiner.hpp"

namespace uelu::data {

// The first line names the columns, with commas, semicolons or tabs between them. The caller adds
// the file's name to a message.
absl::Status AddCsv(std::string_view text, const TextOptions& options, Joiner& joiner);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_CSV_HPP_
