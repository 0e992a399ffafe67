// Entering a study in an output folder, round by round, beside the runs that are already there.
#ifndef UELU_HOST_STORE_STUDY_FOLDER_HPP_
#define UELU_HOST_STORE_STUDY_FOLDER_HPP_

#include "host/store/experiment_folder.hpp"
#include "host/store/search_folder.hpp"

namespace uelu::host {

// Refuses a folder that cannot be written, that is the Python study's, or that holds a search when
// the study is none.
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

  // The runs that are due, in the order to do them and with the finished ones. It writes nothing,
  // and ignores conflicts.
  absl::StatusOr<std::vector<PlannedRun>> ListDue();

  // The same, but it records them. Once they are finished, another call gives the runs of the
  // experiments that may have a further round. If runs in the folder are not comparable with the
  // study's, it changes nothing and is InvalidArgument; with `force` it archives them.
  absl::StatusOr<std::vector<PlannedRun>> EnterDue(bool force);

  // Only archives what EnterDue would with `force`.
  absl::Status ArchiveConflicts();

  // Null unless the study is a search, and its runs have been listed.
  const SearchFolder* search() const { return search_ ? &*search_ : nullptr; }

 private:
  const std::vector<PlannedExperiment>& Experiments() const {
    return search_ ? search_->confirmations() : study_.experiments;
  }

  // ListDue, once no run conflicts. The caller holds the plan's lock.
  absl::StatusOr<std::vector<PlannedRun>> ListDueWithoutConflicts(bool force);
  absl::Status CheckRounding(const std::vector<PlannedRun>& runs);

  std::filesystem::path root_;
  const Study& study_;
  Strategy strategy_;
  Assurances assurances_;
  std::optional<SearchFolder> search_;
  std::map<std::string, ExperimentFolder> experiments_;
  std::vector<std::string> archives_;  // that there were when `experiments_` began to read
  std::set<std::string> complete_;     // the experiments that have no further round
  bool takes_bf16_ = false;  // whether it is known to hold no run with the earlier rounding
  Conflicts conflicts_;
};

}  // namespace uelu::host

#endif  // UELU_HOST_STORE_STUDY_FOLDER_HPP_
