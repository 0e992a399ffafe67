// Handing a study's runs to Slurm: job arrays of `uelu-host task`, and then a job that
// submits the next round, if there is one, and reports.
#ifndef UELU_HOST_EXECUTOR_SLURM_HPP_
#define UELU_HOST_EXECUTOR_SLURM_HPP_

#include <absl/status/statusor.h>

#include <string>
#include <vector>

#include "host/executor/attempt.hpp"

namespace uelu::host {

struct SlurmJob {
  std::string name;
  std::vector<std::string> options;  // of sbatch
  std::string script;
  std::vector<std::string> after{};  // the ids of earlier commands' arrays that it waits for too
};

// What the job that follows the runs does.
struct FollowUp {
  bool reports = true;
  bool force = false;  // as for StudyFolder::EnterDue, in the next round
};

// The memory that one task may use, from `slurm.memory`. 0 if that is not set.
std::int64_t SlurmMemoryBytes(const Settings& settings);

// The arrays for the runs that are neither finished nor in the queue, and last the job that follows
// them. The user's text is only ever an argument of sbatch or a quoted word, never part of an
// #SBATCH line.
absl::StatusOr<std::vector<SlurmJob>> MakeSlurmJobs(const std::vector<PlannedRun>& runs,
                                                    const Study& study, const Execution& execution,
                                                    const FollowUp& follow_up);

void PrintSlurmJobs(const std::vector<SlurmJob>& jobs);

// Keeps the scripts and logs in the output folder, and prints each job's id.
absl::Status SubmitSlurmJobs(const std::vector<SlurmJob>& jobs, const std::filesystem::path& root);

// Puts the Slurm task that this process belongs to back in the queue.
absl::Status RequeueThisTask();

}  // namespace uelu::host

#endif  // UELU_HOST_EXECUTOR_SLURM_HPP_
