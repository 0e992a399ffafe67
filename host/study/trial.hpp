// A trial is the one unit of work: an experiment with its data, an arm, and a seed.
#ifndef UELU_HOST_STUDY_TRIAL_HPP_
#define UELU_HOST_STUDY_TRIAL_HPP_

#include <absl/strings/str_cat.h>

#include <memory>

#include "host/study/layout.hpp"
#include "host/study/specs.hpp"

namespace uelu::host {

// A run's record stores its whole trial. The experiment and the arm are immutable, so that the many
// trials of a study can share them.
struct Trial {
  std::shared_ptr<const ExperimentSpec> experiment;
  std::shared_ptr<const ArmSpec> arm;
  std::int64_t seed = 0;

  // Whether its experiment is a tuning candidate.
  bool IsTuning() const { return IsCandidateDir(experiment->name) && !experiment->is_other_length; }
  // Whether its validation score is what counts, and its test score must not be shown.
  bool IsForChoosing() const { return IsTuning() || experiment->is_heat; }
  // Its run's folder, within the output folder.
  std::filesystem::path Folder() const { return RunDir(experiment->name, arm->name, seed); }
  // Such as "mixer gelu seed 1".
  std::string Title() const {
    return absl::StrCat(experiment->name, " ", arm->name, " seed ", seed);
  }
};

}  // namespace uelu::host

#endif  // UELU_HOST_STUDY_TRIAL_HPP_
