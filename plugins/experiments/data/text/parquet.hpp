// The text column of a Parquet file. Arrow's headers stay behind this one.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_PARQUET_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_PARQUET_HPP_

#include <absl/status/status.h>

#include <filesystem>

#include "plugins/experiments/data/text/column.hpp"
#include "plugins/experiments/data/text/joiner.hpp"

namespace uelu::data {

// Adds rows until `joiner` is full. A null is an empty row. The caller adds the file's name to a
// message.
absl::Status ReadParquet(const std::filesystem::path& path, const TextOptions& options,
                         Joiner& joiner);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_PARQUET_HPP_
