// Plain text, and stories with separators between them.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_PLAIN_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_PLAIN_HPP_

#include <absl/status/status.h>

#include "plugins/experiments/data/text/contents.hpp"
#include "plugins/experiments/data/text/joiner.hpp"

namespace uelu::data {

// Adds the file as one document, or as stories if one of its lines is <|endoftext|>. A mention of
// that within a line is enough only if the corpus is known to be `of_stories`.
absl::Status AddPlainText(const Contents& contents, bool of_stories, Joiner& joiner);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_PLAIN_HPP_
