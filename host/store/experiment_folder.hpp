// Reconciling one planned experiment with what an output folder already holds of it.
#ifndef UELU_HOST_STORE_EXPERIMENT_FOLDER_HPP_
#define UELU_HOST_STORE_EXPERIMENT_FOLDER_HPP_

#include "host/store/code.hpp"
#include "host/store/conflicts.hpp"
#include "host/study/study.hpp"

namespace uelu::host {

// A trial, with the state of its run.
struct PlannedRun {
  Trial trial;
  std::uint32_t status = UELU_RUN_PENDING;
  std::string message{};  // why it went wrong or, if it is done, which kept file is damaged
  std::int64_t attempts = 0;
  double seconds = 0;
  bool is_new = false;        // it had no folder until now
  std::int64_t stalls = 0;    // as in RunRecord
  std::int64_t failures = 0;  // as RunRecord::Failures gives
};

// What the user vouches for, with --part and --results-unchanged, about the runs that a command
// adds to a folder.
struct Assurances {
  bool is_part = false;            // their seeds were chosen together with the folder's
  bool results_unchanged = false;  // their code differs from the folder's, but not its results
};

// Plans one experiment's runs in an output folder, round by round. It caches the finished runs, so
// a round reads only those that are new or were unfinished. Make a new object if runs may have been
// removed from the folder.
class ExperimentFolder {
 public:
  // `planned` must outlive it.
  ExperimentFolder(std::filesystem::path root, const PlannedExperiment& planned)
      : root_(std::move(root)), planned_(planned) {}

  // Asks the strategy which trials are due, and appends their runs to `runs`. Adds to `conflicts`
  // any runs in the folder that are not comparable with the planned ones. It writes nothing.
  absl::Status Propose(const Strategy& strategy, const Assurances& assurances,
                       std::vector<PlannedRun>& runs, Conflicts& conflicts);

  // Writes the last proposal: experiment.json, the history, and an empty folder for each new run.
  absl::Status Record();

  // Makes the check for changed code also cover a run outside the experiment's own folders, such as
  // one of its race.
  void NoteCodeOf(const FoundRun& run) { code_.Add(run); }

  // The planned spec, as the last call of Propose completed it from the folder.
  const ExperimentSpec& spec() const { return joined_.spec; }
  bool is_complete() const { return proposal_.is_complete; }

 private:
  using RunKey = std::pair<std::string, std::int64_t>;  // the arm's name and the seed

  struct KnownRun {
    PlannedRun state;  // without its trial
    int round = 0;     // in which it was last read
  };

  // What is known of the experiment's own folder, or of a candidate's.
  struct Part {
    ExperimentSpec spec{};                   // as planned, and then completed from the folder
    std::optional<std::size_t> candidate{};  // its index in results_.candidates
    int round = 0;                           // in which it was last opened
    std::shared_ptr<const ExperimentRecord> recorded{};
    std::map<RunKey, KnownRun> runs{};
    std::map<std::string, std::size_t> arm_indices{};  // in its results
    // By arm, each description that the runs give of it. There should be only one.
    std::map<std::string, std::vector<ArmSpec>> arms_of_runs{};
    std::map<std::string, std::shared_ptr<const ArmSpec>> wanted_arms{};
    std::string difference{};  // how the first incomparable run differs from `spec`

    bool HasRunsOf(const std::string& arm) const;
  };

  absl::Status OpenPart(const ExperimentSpec& planned);
  absl::StatusOr<std::vector<ExperimentSpec>> OpenUnlistedCandidates();
  absl::StatusOr<bool> ReadUnfinishedRuns();
  void WantArmsInCandidates();
  void Remember(FoundRun run, Part& part);
  Arm& ResultsOf(Part& part, const std::string& arm);
  void JoinArms();
  std::string JoinCode(bool results_unchanged);
  void CheckDesign(Conflicts& conflicts) const;
  void CheckRuns(const Part& part, Conflicts& conflicts) const;
  void NoteSeedsPlannedTogether();
  absl::Status WriteRecord(const Part& part) const;

  std::filesystem::path root_;
  const PlannedExperiment& planned_;
  int round_ = 0;
  std::map<std::string, Part> parts_;  // by their folders within the output folder
  ExperimentResults results_{};        // with only the tables that a strategy reads
  CodeCheck code_;
  History history_;
  PlannedExperiment joined_{};  // the planned one, with the folder's baseline, choices and code
  Proposal proposal_;
};

}  // namespace uelu::host

#endif  // UELU_HOST_STORE_EXPERIMENT_FOLDER_HPP_
