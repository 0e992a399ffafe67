// Making a document of each record of a table.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_DOCUMENTS_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_DOCUMENTS_HPP_

#include <absl/status/status.h>

#include <string>

#include "plugins/experiments/data/text/column.hpp"
#include "plugins/experiments/data/text/joiner.hpp"
#include "plugins/experiments/data/text/record.hpp"

namespace uelu::data {

// Adds those columns of each record until `joiner` is full. A null is an empty document, and a
// record that lacks them is left out. Messages start with `file`.
absl::Status AddDocuments(const RecordScan& scan, const ColumnNames& columns,
                          const std::string& file, const TextOptions& options, Joiner& joiner);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_DOCUMENTS_HPP_
