// Adding a study's runs to an output folder, round by round, beside the runs that are already
// there.
#ifndef UELU_HOST_STORE_STUDY_FOLDER_HPP_
#define UELU_HOST_STORE_STUDY_FOLDER_HPP_

#include "host/store/experiment_folder.hpp"
#include "host/store/search_folder.hpp"

namespace uelu::host {

// InvalidArgument if the folder cannot be written, is the Python study's, or holds a search when
// `study` is not one. Also if one of the study's names differs from a folder's only in letter case.
absl::Status CheckOutputRoot(const std::filesystem::path& root, const Study& study);

class StudyFolder {
 public:
  // `study` must outlive it.
  StudyFolder(std::filesystem::path root, const Study& study, Strategy strategy,
              Assurances assurances = {})
      : root_(std::move(root)),
        study_(study),
        strategy_(std::move(strategy)),
        assurances_(assurances) {}

  // The runs that are due, including the finished ones, in the order to do them. It writes nothing,
  // and ignores conflicts.
  absl::StatusOr<std::vector<PlannedRun>> ListDue();

  // The same, but it also records the runs in the folder. Call it again once they are finished, to
  // get the next round; experiments that can have no further round are then left out. If runs in
  // the folder are not comparable with the study's, it changes nothing and returns InvalidArgument,
  // or with `force` archives them.
  absl::StatusOr<std::vector<PlannedRun>> EnterDue(bool force);

  // Archives the runs that EnterDue would archive with `force`, and records no new ones.
  absl::Status ArchiveConflicts();

  // Null unless the study is a search, and its runs have been listed.
  const SearchFolder* search() const { return search_ ? &*search_ : nullptr; }

 private:
  const std::vector<PlannedExperiment>& Experiments() const {
    return search_ ? search_->confirmations() : study_.experiments;
  }

  // ListDue, after refusing or archiving any conflicts. The caller must hold kPlanLock.
  absl::StatusOr<std::vector<PlannedRun>> ListDueWithoutConflicts(bool force);
  absl::Status CheckRounding(const std::vector<PlannedRun>& runs);

  std::filesystem::path root_;
  const Study& study_;
  Strategy strategy_;
  Assurances assurances_;
  std::optional<SearchFolder> search_;
  std::map<std::string, ExperimentFolder> experiments_;
  std::vector<std::string> archives_;  // archive/ as last seen; a change resets the caches
  std::set<std::string> complete_;     // the experiments that have no further round
  bool takes_bf16_ = false;  // whether the folder is known to have no run with earlier rounding
  Conflicts conflicts_;
};

}  // namespace uelu::host

#endif  // UELU_HOST_STORE_STUDY_FOLDER_HPP_
