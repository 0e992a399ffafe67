// The forms that a corpus's file can take: text, JSON Lines and Parquet.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_FORMS_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_FORMS_HPP_

#include <absl/status/status.h>

#include <filesystem>

#include "plugins/experiments/data/text/joiner.hpp"

namespace uelu::data {

// Adds the file's text to `joiner`, as UTF-8 with LF line ends. Messages name the file and line.
absl::Status ReadText(const std::filesystem::path& path, Joiner& joiner);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_FORMS_HPP_
