// Finding the line that names a table's columns, below any title.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_CSV_HEADER_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_CSV_HEADER_HPP_

#include <absl/status/statusor.h>

#include <cstddef>

#include "plugins/experiments/data/text/column.hpp"
#include "plugins/experiments/data/text/contents.hpp"
#include "sdk/base/csv.hpp"

namespace uelu::data {

struct CsvHeader {
  std::size_t offset = 0;  // in the text
  CsvDialect dialect{};
};

// The header is the first line, unless a later one clearly names the columns. If either could be
// the header, that is an error.
absl::StatusOr<CsvHeader> FindCsvHeader(const Contents& contents, const TextOptions& options);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_CSV_HEADER_HPP_
