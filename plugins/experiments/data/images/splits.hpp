// Recognising the training and test sets by their names, for folders and Parquet files alike.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_IMAGES_SPLITS_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_IMAGES_SPLITS_HPP_

#include <absl/status/statusor.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plugins/experiments/data/split_names.hpp"

namespace uelu::data {

// The role that the words of the name give. It is kNone if none gives one, or if they disagree.
SplitRole SplitRoleOf(std::string_view name);

struct SplitCandidate {
  std::string name;   // which may give it a role
  std::string place;  // for messages
  bool is_labelled;   // whether it has any of the training classes
};

// The index of the candidate that is named as the training set, if any. Several are an error,
// unless one is named just "train" or "training".
absl::StatusOr<std::optional<std::size_t>> ChooseTrainingSplit(
    const std::vector<SplitCandidate>& candidates);

// The same for the test set. If no labelled candidate is named as one, as in a competition, the
// validation set is used. Adds a notice of the choice, and of each candidate that is left out.
absl::StatusOr<std::optional<std::size_t>> ChooseTestSplit(
    const std::vector<SplitCandidate>& candidates, std::vector<std::string>& notices);

// Such as "a, b, c and 7 more".
std::string FirstFew(const std::vector<std::string>& names, std::size_t most);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_IMAGES_SPLITS_HPP_
