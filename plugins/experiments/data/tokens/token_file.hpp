// One file of token ids, as nanoGPT, llm.c or modded-nanogpt writes it.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_TOKENS_TOKEN_FILE_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_TOKENS_TOKEN_FILE_HPP_

#include <absl/status/statusor.h>

#include <filesystem>

#include "plugins/experiments/data/tokens/token_ids.hpp"

namespace uelu::data {

// Whether its name ends in .bin, and it holds something other than text.
bool IsTokenFile(const std::filesystem::path& path);

// It reads only the file's start, so a file that is cut short is refused at once.
absl::StatusOr<TokenIds> MapTokenFile(const std::filesystem::path& path);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_TOKENS_TOKEN_FILE_HPP_
