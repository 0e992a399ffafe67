// The checkpoints from which a run goes on.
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

// All that a run knows besides its learner. Random numbers have no state, so this is enough for the
// rest of a run to be bit-identical.
struct Journal {
  TableRows rows;
  std::int64_t evaluated_after = 0;  // the step before the latest evaluation
  Score trained;                     // since then
  NormTally norms;                   // likewise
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

// Takes the learner back to its latest checkpoint of at most that many steps, or to the start if
// no checkpoint has been overwritten yet. Returns whether it could.
bool Rewind(const std::filesystem::path& folder, std::int64_t steps, Learner& learner);

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LOOP_RESUME_HPP_
