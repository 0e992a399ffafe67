// Taking validation and test ids out of the training ones.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_TOKENS_HELD_OUT_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_TOKENS_HELD_OUT_HPP_

#include <cstdint>

#include "plugins/experiments/data/tokens.hpp"

namespace uelu::data {

// How many of `count` ids are left once that share of them is taken.
inline std::int64_t CountBeyond(double share, std::int64_t count) {
  return count - static_cast<std::int64_t>(share * static_cast<double>(count));
}

// These two move that many ids from `data.train`. A count of 0 leaves that split as it is.

// The test ids are the last, and the validation ids come just before them.
void HoldOutTheEnd(std::int64_t validation, std::int64_t test, TokenData& data);

// Ids mark no documents, so this takes a run of them from each of up to 256 equal stretches.
void HoldOutRuns(std::int64_t validation, std::int64_t test, TokenData& data);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_TOKENS_HELD_OUT_HPP_
