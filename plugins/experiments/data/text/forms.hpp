// The forms that a corpus can take: text, JSON, CSV, Parquet, or a folder of those.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_FORMS_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_FORMS_HPP_

#include <absl/status/status.h>

#include <filesystem>

#include "plugins/experiments/data/text/joiner.hpp"
#include "plugins/experiments/data/text/options.hpp"

namespace uelu::data {

// Adds the text to `joiner`, as UTF-8 with LF line ends. Messages name the file and line. It holds
// one record or one block at a time, and may pass over a file more than once. If the joiner's sink
// stops it, it returns OK.
absl::Status ReadText(const std::filesystem::path& path, const TextOptions& options, Joiner& joiner,
                      std::size_t block_bytes = 1 << 16);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_FORMS_HPP_
