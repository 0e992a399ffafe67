// The text column of a CSV or TSV file.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_CSV_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_CSV_HPP_

#include <absl/status/status.h>

#include "plugins/experiments/data/text/column.hpp"
#include "plugins/experiments/data/text/contents.hpp"
#include "plugins/experiments/data/text/joiner.hpp"

namespace uelu::data {

// Messages start with the file's path and the line.
absl::Status AddCsv(const Contents& contents, const TextOptions& options, Joiner& joiner);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_CSV_HPP_
