// The readers that need Arrow. They are in a library of their own, which is opened on first use,
// since loading Arrow would slow the start of every run.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_ARROW_ARROW_READERS_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_ARROW_ARROW_READERS_HPP_

#include <filesystem>

#include "plugins/experiments/data/text/record.hpp"

namespace uelu::data {

// A RecordScan of the file's rows. Messages start with its path.
absl::Status ScanParquet(const std::filesystem::path& path, const ColumnNames& wanted,
                         const RecordVisitor& visit);

struct ArrowReaders {
  decltype(&ScanParquet) scan_parquet;
};

// What that library exports.
extern "C" const ArrowReaders kUeluArrowReaders;

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_ARROW_ARROW_READERS_HPP_
