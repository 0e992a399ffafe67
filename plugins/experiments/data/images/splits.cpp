#include "plugins/experiments/data/images/splits.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <set>
#include <span>

#include "sdk/base/status.hpp"

namespace uelu::data {
namespace {

// Chooses a labelled candidate that has one of the `roles`. A plain name, such as "val", beats a
// compound one, such as "seg_test". Otherwise the earlier role wins, and a tie is an error.
absl::StatusOr<std::optional<std::size_t>> ChooseSplit(
    const std::vector<SplitCandidate>& candidates, std::initializer_list<SplitRole> roles,
    std::string_view purpose) {
  std::vector<std::size_t> found;
  const auto find_unless_found = [&](const auto& matches) {
    if (!found.empty()) return;
    for (std::size_t i = 0; i < candidates.size(); ++i) {
      if (candidates[i].is_labelled && matches(candidates[i].name)) found.push_back(i);
    }
  };
  for (const SplitWord& plain : kSplitWords) {
    if (std::ranges::count(roles, plain.role) == 0) continue;
    find_unless_found([&](const auto& name) { return absl::EqualsIgnoreCase(name, plain.word); });
  }
  for (const SplitRole role : roles)
    find_unless_found([role](const auto& name) { return SplitRoleOf(name) == role; });
  if (found.size() > 1) {
    return Invalid(candidates[found[0]].place, " and ", candidates[found[1]].place,
                   " could each be the ", purpose, " set; name only the right one \"", purpose,
                   "\", or set image_dir to a folder without the other");
  }
  return found.empty() ? std::nullopt : std::optional(found.front());
}

std::string_view WhyPassedOver(const SplitCandidate& candidate) {
  if (!candidate.is_labelled) return ", which has none of the training classes";
  switch (SplitRoleOf(candidate.name)) {
    case SplitRole::kValidation:
      return ": validation images come from the training ones";
    case SplitRole::kTest:
      return ", since another set has a plainer name; to test on it, name it \"test\"";
    case SplitRole::kTrain:
      return ", since another training set has a plainer name";
    default:
      return ", which is neither the training nor the test set";
  }
}

}  // namespace

SplitRole SplitRoleOf(std::string_view name) {
  const std::vector<SplitRole> found = SplitRolesIn(name);
  const std::set<SplitRole> roles(found.begin(), found.end());
  return roles.size() == 1 ? *roles.begin() : SplitRole::kNone;
}

absl::StatusOr<std::optional<std::size_t>> ChooseTrainingSplit(
    const std::vector<SplitCandidate>& candidates) {
  return ChooseSplit(candidates, {SplitRole::kTrain}, "train");
}

absl::StatusOr<std::optional<std::size_t>> ChooseTestSplit(
    const std::vector<SplitCandidate>& candidates, std::vector<std::string>& notices) {
  UELU_ASSIGN_OR_RETURN(
      const std::optional<std::size_t> chosen,
      ChooseSplit(candidates, {SplitRole::kTest, SplitRole::kValidation}, "test"));
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    if (i == chosen) continue;
    notices.push_back(
        absl::StrCat("passing over ", candidates[i].place, WhyPassedOver(candidates[i])));
  }
  if (chosen) notices.push_back("the test images are those in " + candidates[*chosen].place);
  return chosen;
}

std::string FirstFew(const std::vector<std::string>& names, std::size_t most) {
  return absl::StrCat(
      absl::StrJoin(std::span(names).first(std::min(most, names.size())), ", "),
      names.size() > most ? absl::StrCat(" and ", names.size() - most, " more") : "");
}

}  // namespace uelu::data
