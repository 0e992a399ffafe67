// Reading results: an output folder as a whole, for reports, or a checkpoint's learned activation.
#ifndef UELU_HOST_STORE_RESULTS_HPP_
#define UELU_HOST_STORE_RESULTS_HPP_

#include <absl/status/statusor.h>

#include <filesystem>

#include "host/study/study.hpp"
#include "sdk/formula/text/learned.hpp"
#include "sdk/weights/weights.hpp"

namespace uelu::host {

// Whether `run` has planned anything there. A folder of the Python study is not ours.
bool IsOurStudy(const std::filesystem::path& root);

// Every run, planned ones too. NotFound if there are none, unless it is a search. A run whose
// record is damaged reads as failed; runs of one experiment that are not comparable are
// InvalidArgument.
absl::StatusOr<StudyResults> ReadStudy(const std::filesystem::path& root);

// One experiment of a study. It has no arms if it has no runs.
absl::StatusOr<ExperimentResults> ReadExperimentResults(
    const std::filesystem::path& experiment_dir);

// The roles that the checkpoint has formulas for. The MLP's is the first.
std::vector<std::string> RolesOfCheckpoint(const std::filesystem::path& checkpoint);

// The checkpoint must have the `expected` formula in that role, if there is one. If it does not
// record its own, the formula is taken from the run's record beside it, or else is the expected
// one. `file` is the checkpoint's content.
absl::StatusOr<formula::Learned> LearnedOf(const std::filesystem::path& checkpoint,
                                           const weights::File& file,
                                           std::optional<Formula> expected,
                                           const std::string& role = UELU_ROLE_MLP);

}  // namespace uelu::host

#endif  // UELU_HOST_STORE_RESULTS_HPP_
