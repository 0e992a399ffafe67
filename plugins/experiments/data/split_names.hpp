// Recognising a split by a word in a file's or folder's name, for images and token files alike.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_SPLIT_NAMES_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_SPLIT_NAMES_HPP_

#include <string_view>
#include <vector>

namespace uelu::data {

enum class SplitRole { kNone, kTrain, kTest, kValidation, kUnlabelled };

struct SplitWord {
  std::string_view word;
  SplitRole role;
};

// In the order of preference.
inline constexpr SplitWord kSplitWords[] = {{"train", SplitRole::kTrain},
                                            {"training", SplitRole::kTrain},
                                            {"test", SplitRole::kTest},
                                            {"testing", SplitRole::kTest},
                                            {"val", SplitRole::kValidation},
                                            {"valid", SplitRole::kValidation},
                                            {"validation", SplitRole::kValidation},
                                            {"eval", SplitRole::kValidation},
                                            {"evaluation", SplitRole::kValidation},
                                            {"dev", SplitRole::kValidation},
                                            {"pred", SplitRole::kUnlabelled},
                                            {"predict", SplitRole::kUnlabelled},
                                            {"prediction", SplitRole::kUnlabelled},
                                            {"unlabeled", SplitRole::kUnlabelled},
                                            {"unlabelled", SplitRole::kUnlabelled}};

// The role of each word of the name that has one, in order. "Training", "seg_train", "trainSet" and
// "val2017" each have one such word.
std::vector<SplitRole> SplitRolesIn(std::string_view name);

// Whether the name is just such a word, in any letter case.
bool IsPlainSplitName(std::string_view name);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_SPLIT_NAMES_HPP_
