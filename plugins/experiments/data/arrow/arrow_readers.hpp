// The readers that need Arrow. They are in a library of their own, which is opened on first use,
// since loading Arrow would slow the start of every run.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_ARROW_ARROW_READERS_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_ARROW_ARROW_READERS_HPP_

#include <filesystem>

#include "plugins/experiments/data/text/csv.hpp"

namespace uelu::data {

// Adds the rows of the text column until `joiner` is full. A null is an empty row. The caller adds
// the file's name to a message.
absl::Status ReadParquet(const std::filesystem::path& path, const TextOptions& options,
                         Joiner& joiner);

struct ArrowReaders {
  decltype(&AddCsv) add_csv;
  decltype(&ReadParquet) read_parquet;
};

// What that library exports.
extern "C" const ArrowReaders kUeluArrowReaders;

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_ARROW_ARROW_READERS_HPP_
