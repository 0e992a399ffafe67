// The text of records in JSON.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_JSON_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_JSON_HPP_

#include <absl/status/status.h>

#include <string_view>

#include "plugins/experiments/data/text/column.hpp"
#include "plugins/experiments/data/text/contents.hpp"
#include "plugins/experiments/data/text/joiner.hpp"

namespace uelu::data {

// Whether a file that is not named as JSON opens as an array of objects, or with lines of which at
// least half open as objects do.
bool LooksLikeJson(std::string_view opening);

// The file has one record after another, or an array of them, or an object with one such array, or
// pandas' columns or rows. Messages start with its path and the line.
absl::Status AddJson(const Contents& contents, const TextOptions& options, Joiner& joiner);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_JSON_HPP_
