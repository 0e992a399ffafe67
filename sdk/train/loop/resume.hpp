// Saving and loading the checkpoints from which an interrupted run resumes.
#ifndef UELU_SDK_TRAIN_LOOP_RESUME_HPP_
#define UELU_SDK_TRAIN_LOOP_RESUME_HPP_

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <cstdint>
#include <filesystem>
#include <limits>
#include <optional>
#include <string>
#include <uelu/host.hpp>
#include <utility>
#include <vector>

#include "sdk/train/learners/learner.hpp"
#include "sdk/train/loop/step_statistics.hpp"
#include "sdk/train/probes/table_rows.hpp"
#include "sdk/weights/weights.hpp"

namespace uelu::train {

// All of a run's state apart from its learner. Random numbers need no state, so with this a resumed
// run is bit-identical to an uninterrupted one.
struct Journal {
  TableRows rows;
  std::int64_t evaluated_after = 0;  // the steps taken at the latest evaluation
  Score trained;                     // the training batches' score since then
  NormTally norms;                   // the gradient norms since then
  double seconds = 0;
  double seconds_at_evaluation = 0;
  StepTimes step_times;

  double best_merit = -std::numeric_limits<double>::infinity();
  Row best_row;
  weights::File best_model;
};

// Keeps the two latest checkpoints in `folder`, with the trial's identity in their metadata.
absl::Status SaveResumePoint(const std::filesystem::path& folder, const Learner& learner,
                             const Journal& journal, const Host& host);

// Loads the latest undamaged checkpoint, if there is one, and tells the user of any damaged one.
// The host has already set aside those of other trials. A file that the system cannot read just now
// is an error, and stays as it is.
absl::StatusOr<std::optional<Journal>> LoadResumePoint(const std::filesystem::path& folder,
                                                       Learner& learner, const Host& host);

// Restores the learner from its latest checkpoint of at most `steps` steps. If there is none, and
// fewer than two checkpoints exist, it restores the initial weights. Returns false if it did
// neither.
bool Rewind(const std::filesystem::path& folder, std::int64_t steps, Learner& learner);

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LOOP_RESUME_HPP_
