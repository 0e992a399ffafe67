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

// Moves the last `test` ids of `data.train` to the test split, and the `validation` ids before them
// to the validation split. A count of 0 leaves that split as it is.

// The test ids are the last, and the validation ids come just before them.
void HoldOutTheEnd(std::int64_t validation, std::int64_t test, TokenData& data);

// The same for split = "spread". Token files mark no documents, so this cuts the ids into up to 256
// equal stretches, and holds out a contiguous run of each for each split.
void HoldOutRuns(std::int64_t validation, std::int64_t test, TokenData& data);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_TOKENS_HELD_OUT_HPP_
