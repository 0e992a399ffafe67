// What an output folder holds of one planned experiment, and which of its runs are due.
#ifndef UELU_HOST_PLAN_EXPERIMENT_FOLDER_HPP_
#define UELU_HOST_PLAN_EXPERIMENT_FOLDER_HPP_

#include <absl/status/statusor.h>

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "host/plan/code_check.hpp"
#include "host/plan/conflicts.hpp"
#include "host/plan/plan.hpp"
#include "host/store/scan.hpp"

namespace uelu::host {

// A run of the plan, as the folder had it when the plan was entered. It points into the plan.
struct PlannedRun {
  const PlannedExperiment* experiment = nullptr;
  const ArmSpec* arm = nullptr;
  std::int64_t seed = 0;
  std::uint32_t status = UELU_RUN_PENDING;
  std::string message{};  // of a run that is done: what has since happened to its files
  std::int64_t attempts = 0;
  double seconds = 0;
  bool is_new = false;      // it had no folder
  std::int64_t stalls = 0;  // see RunRecord

  // Such as "mixer gelu seed 1".
  std::string Title() const;
};

class ExperimentFolder {
 public:
  // `seeds` are for an experiment that is not adaptive.
  ExperimentFolder(std::filesystem::path root, PlannedExperiment& experiment,
                   std::vector<std::int64_t> seeds);
  ExperimentFolder(ExperimentFolder&&) = default;  // a copy would point into the original

  // Adds to `conflicts`, and completes the experiment with what only the folder can tell: its
  // baseline, the number of comparisons, what tuning chose, and the code that its runs had.
  absl::Status Read(const Plan& plan, Conflicts& conflicts);

  // Whether the plan adds seeds to an arm that a report has tested.
  absl::StatusOr<bool> AddsSeedsAfterReport() const;

  // Tuning first; then seed by seed, so that an unfinished study already has pairs to compare.
  void AppendRuns(std::vector<PlannedRun>& runs) const;

  // Writes experiment.json and the history, and makes an empty folder for each run that is due.
  absl::Status Record() const;

 private:
  const ArmSpec* RecordedArm(const std::string& name) const;
  absl::Status ReadRecord();
  std::vector<ArmSpec> AllArms() const;
  void ChooseBaseline();
  void JoinSequentialTest();
  void ApplyTuning();
  absl::Status Scan(Conflicts& conflicts);
  void Compare(const ExperimentSpec& spec, const std::string& name, const ArmSpec& arm,
               Conflicts& conflicts) const;
  void CheckDesign(Conflicts& conflicts) const;
  void CheckCode(bool results_unchanged, Conflicts& conflicts);
  void CountDueSeeds();
  ExperimentResults WithDueRuns(ExperimentResults outline) const;
  void AnnounceTuning() const;
  ExperimentResults Results() const;

  std::filesystem::path root_;
  std::filesystem::path folder_;
  PlannedExperiment& experiment_;
  std::vector<std::int64_t> seeds_;
  std::vector<ExperimentFolder> candidates_;
  std::optional<ExperimentRecord> recorded_;
  std::map<std::string, const ArmSpec*> recorded_arms_;
  std::map<std::string, const ArmSpec*> planned_arms_;
  std::map<std::pair<std::string, std::int64_t>, PlannedRun> found_;
  History history_;
  CodeCheck code_;
  std::map<std::string, std::vector<RunResult>> results_;  // only where decisions rest on them
  std::vector<std::size_t> due_;                           // for each arm, how many of the seeds
};

}  // namespace uelu::host

#endif  // UELU_HOST_PLAN_EXPERIMENT_FOLDER_HPP_
