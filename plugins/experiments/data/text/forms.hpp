// The forms that a corpus can take: text, JSON, CSV, Parquet, or a folder of those.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_FORMS_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_FORMS_HPP_

#include <absl/status/status.h>

#include <filesystem>

#include "plugins/experiments/data/text/column.hpp"
#include "plugins/experiments/data/text/joiner.hpp"

namespace uelu::data {

// Adds the text to `joiner`, as UTF-8 with LF line ends. Messages name the file and line.
absl::Status ReadText(const std::filesystem::path& path, const TextOptions& options,
                      Joiner& joiner);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_FORMS_HPP_
