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

// Reads every run, including those that are only planned. A run whose record is damaged reads as
// failed. NotFound if there are no runs, unless the folder holds a search. InvalidArgument if an
// experiment's runs are not comparable with each other.
absl::StatusOr<StudyResults> ReadStudy(const std::filesystem::path& root);

// One experiment of a study. It has no arms if it has no runs.
absl::StatusOr<ExperimentResults> ReadExperimentResults(
    const std::filesystem::path& experiment_dir);

// The roles that the checkpoint has formulas for. The MLP's is the first.
std::vector<std::string> RolesOfCheckpoint(const std::filesystem::path& checkpoint);

// A checkpoint's formula for that role, with its learned parameter values. `file` is the
// checkpoint's content. If `expected` is given, it is InvalidArgument for the checkpoint to have
// another formula. If the checkpoint records none, the formula comes from the run.json beside it,
// or else is `expected`.
absl::StatusOr<formula::Learned> LearnedOf(const std::filesystem::path& checkpoint,
                                           const weights::File& file,
                                           std::optional<Formula> expected,
                                           const std::string& role = UELU_ROLE_MLP);

}  // namespace uelu::host

#endif  // UELU_HOST_STORE_RESULTS_HPP_
