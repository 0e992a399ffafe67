// Reconciling a planned search with what an output folder already holds of it, round by round.
#ifndef UELU_HOST_STORE_SEARCH_FOLDER_HPP_
#define UELU_HOST_STORE_SEARCH_FOLDER_HPP_

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "host/store/experiment_folder.hpp"
#include "host/store/search_record.hpp"

namespace uelu::host {

// A round reads only its own runs, so its cost does not grow with the number of earlier rounds.
// Make a new object if the folder may have been archived.
class SearchFolder {
 public:
  // `study` has a search, and must outlive it.
  SearchFolder(std::filesystem::path root, const Study& study);

  // Scores the open round if its runs have ended, and plans the next. It writes nothing. If the
  // folder holds a different search, or an ordinary study, it only adds that to `conflicts`.
  absl::Status Advance(Conflicts& conflicts);

  // The study's experiments, with the best rival and the finalists as their arms. Only the arms
  // change, and only in Advance.
  const std::vector<PlannedExperiment>& confirmations() const { return confirmations_; }
  // The runs of the race's first round, which show what code it began with.
  const std::vector<FoundRun>& first_runs() const { return first_runs_; }

  // Appends the open round's runs. `raced` is ExperimentFolder::spec for the experiment that the
  // race runs on.
  void AddDue(const ExperimentSpec& raced, std::vector<PlannedRun>& runs);

  // Records all that Advance decided, and an empty folder for each new run.
  absl::Status Record();

  const SearchPlan& plan() const { return record_.plan; }
  const search::Race& race() const { return race_; }
  // One for each of the open round's runs.
  const std::vector<PlannedRun>& due() const { return due_; }

 private:
  absl::Status Open(Conflicts& conflicts);
  absl::Status FindConflicts(const SearchRecord* recorded, Conflicts& conflicts) const;
  absl::Status ReadPlanIfReplaced();
  std::vector<Trial> TrialsOf(std::size_t round) const;
  absl::Status RecordFinalists() const;
  absl::Status RecordHeats() const;

  std::filesystem::path root_;
  std::filesystem::path experiment_dir_;
  std::vector<PlannedExperiment> confirmations_;
  SearchRecord record_;
  search::Rules rules_;
  search::Race race_;
  bool is_open_ = false;
  std::optional<std::string> stamp_of_plan_;  // of search.json; empty until this host writes it
  std::vector<FoundRun> first_runs_;
  std::vector<PlannedRun> due_;
  std::set<std::size_t> unrecorded_;  // the rounds that this host has begun or scored
  std::set<std::size_t> begun_;       // those of them that it has begun
};

}  // namespace uelu::host

#endif  // UELU_HOST_STORE_SEARCH_FOLDER_HPP_
