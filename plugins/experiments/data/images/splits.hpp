// Telling the training and test sets by their names, for folders and Parquet files alike.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_IMAGES_SPLITS_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_IMAGES_SPLITS_HPP_

#include <absl/status/statusor.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace uelu::data {

enum class SplitRole { kNone, kTrain, kTest, kValidation, kUnlabelled };

// By a word in the name, as in "Training", "seg_train", "trainSet" or "val2017".
SplitRole SplitRoleOf(std::string_view name);

// Whether the name is just such a word, in any letter case.
bool IsPlainSplitName(std::string_view name);

struct SplitCandidate {
  std::string name;   // which may give it a role
  std::string place;  // for messages
  bool is_labelled;   // with any of the training classes
};

// The index of the training set, if a candidate is named as one. Several are an error, unless one
// has the plain name.
absl::StatusOr<std::optional<std::size_t>> ChooseTrainingSplit(
    const std::vector<SplitCandidate>& candidates);

// The same for the test set. A competition's test images have no labels, and its validation images
// are then the test set. Adds a notice of the choice, and of each candidate that is left out.
absl::StatusOr<std::optional<std::size_t>> ChooseTestSplit(
    const std::vector<SplitCandidate>& candidates, std::vector<std::string>& notices);

// Such as "a, b, c and 7 more".
std::string FirstFew(const std::vector<std::string>& names, std::size_t most);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_IMAGES_SPLITS_HPP_
