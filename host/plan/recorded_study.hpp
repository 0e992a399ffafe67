// The study that an output folder has planned, read back from its records with no protocol.
#ifndef UELU_HOST_PLAN_RECORDED_STUDY_HPP_
#define UELU_HOST_PLAN_RECORDED_STUDY_HPP_

#include "host/catalog/catalog.hpp"
#include "host/study/selection.hpp"
#include "host/study/study.hpp"

namespace uelu::host {

// Reads the selected part of the folder's study. The selection must use the names of the folders,
// and have no seeds. Each experiment is `as_recorded`, and has no library until AttachPlugin.
absl::StatusOr<Study> ReadRecordedStudy(const std::filesystem::path& root,
                                        const Selection& selection);

// Finds the plugin that is to do a recorded experiment's further trials.
absl::Status AttachPlugin(const Catalog& catalog, PlannedExperiment& experiment);

// Applies a --set that changes no result: one for Slurm, a path, or a setting that is not part of
// the identity. Any other is left for the reporters, unless an experiment has its key.
absl::Status OverrideRecorded(const std::string& assignment, Study& study);

}  // namespace uelu::host

#endif  // UELU_HOST_PLAN_RECORDED_STUDY_HPP_
