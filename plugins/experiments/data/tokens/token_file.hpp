// One file of token ids, as nanoGPT, llm.c or modded-nanogpt writes it.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_TOKENS_TOKEN_FILE_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_TOKENS_TOKEN_FILE_HPP_

#include <absl/status/statusor.h>

#include <filesystem>

#include "plugins/experiments/data/tokens/token_ids.hpp"

namespace uelu::data {

// Whether its name ends in .bin, and it holds something other than text.
bool IsTokenFile(const std::filesystem::path& path);

// Memory-maps the file's ids. The format and the size are checked from the file's start alone, so a
// truncated file is refused without being read.
absl::StatusOr<TokenIds> MapTokenFile(const std::filesystem::path& path);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_TOKENS_TOKEN_FILE_HPP_
