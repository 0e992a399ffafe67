// What earlier commands left in Slurm's queue, read back from their scripts.
#ifndef UELU_HOST_EXECUTOR_SLURM_QUEUE_HPP_
#define UELU_HOST_EXECUTOR_SLURM_QUEUE_HPP_

#include <absl/status/statusor.h>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "host/study/trial.hpp"

namespace uelu::host {

// Two parts of an array's shell script, which together identify a trial. CaseOf follows a task's
// index in the `case` statement, and has the arm and seed. EndingOf ends the script's command, and
// has the output folder and the experiment.
std::string CaseOf(const Trial& trial);
std::string EndingOf(const Trial& trial, const std::filesystem::path& root);

// The `--clusters` among sbatch's options, for Slurm's other commands. Empty if there is none.
std::vector<std::string> ClusterOption(const std::vector<std::string>& sbatch_options);

class SlurmQueue {
 public:
  // Asks squeue which of the folder's tasks are left. Unavailable if the folder has had jobs and
  // squeue fails, since they may still be queued.
  static absl::StatusOr<SlurmQueue> Read(const std::filesystem::path& root,
                                         const std::vector<std::string>& sbatch_options);

  bool Has(const Trial& trial) const;
  // The ids of this folder's arrays that have tasks left.
  const std::vector<std::string>& arrays() const { return arrays_; }

 private:
  std::filesystem::path root_;
  std::multimap<std::string, std::string> commands_;  // from a task's case to its script's end
  std::vector<std::string> arrays_;
};

}  // namespace uelu::host

#endif  // UELU_HOST_EXECUTOR_SLURM_QUEUE_HPP_
