// Telling which Parquet files make up each split, by their names.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_IMAGES_PARQUET_SHARDS_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_IMAGES_PARQUET_SHARDS_HPP_

#include <absl/status/status.h>

#include <filesystem>
#include <vector>

#include "plugins/experiments/data/images/splits.hpp"

namespace uelu::data {

struct ParquetSplit {
  SplitCandidate candidate;
  std::vector<std::filesystem::path> files{};
};

// A split's shards are named as in train-00000-of-00002.parquet or train_0.parquet, or are in a
// folder of its name, as in train/0000.parquet.
std::vector<ParquetSplit> GroupIntoSplits(const std::vector<std::filesystem::path>& files);

// Refuses a split that lacks a shard or has one twice. It also refuses one that shares its role
// with another labelled candidate, since the two may be parts of one split.
absl::Status CheckSplitIsWhole(const ParquetSplit& split,
                               const std::vector<SplitCandidate>& candidates);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_IMAGES_PARQUET_SHARDS_HPP_
