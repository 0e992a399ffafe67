// What `run`, `search` and `resume` share: doing a study's runs, here or through Slurm, and
// reporting.
#ifndef UELU_HOST_COMMANDS_STUDY_RUNNER_HPP_
#define UELU_HOST_COMMANDS_STUDY_RUNNER_HPP_

#include "host/commands/study_options.hpp"
#include "host/executor/attempt.hpp"
#include "host/study/names.hpp"

namespace uelu::host {

struct RunOptions {
  DataOptions data;
  ComputeOptions compute;
  std::int64_t jobs = 0;
  std::string executor = "local";
  bool no_report = false;
  bool json = false;
  bool force = false;
  bool fail_fast = false;
  Assurances assurances;

  // Not every command has options for these.
  bool print_only = false;           // print the Slurm scripts, and submit nothing
  bool only_new_runs = false;        // submit no run that an earlier round has planned
  std::filesystem::path only_run{};  // the folder, within the output folder, of the one run to do

  void Declare(Options& options);
  // Checks the options, and returns the Execution that they describe for that output folder.
  absl::StatusOr<Execution> ExecutionIn(const std::filesystem::path& root) const;
  bool UsesSlurm() const { return SameName(executor, "slurm"); }
};

// Such as "At most 44 runs: ...". Empty unless results decide how many runs there are.
std::string DescribeMostRuns(const Study& study);

// Does the study's runs and reports on them, or submits both to Slurm. `catalog` is used only to
// find the reporters.
absl::Status RunStudy(const Study& study, const Execution& execution, const Catalog& catalog,
                      const RunOptions& options);

}  // namespace uelu::host

#endif  // UELU_HOST_COMMANDS_STUDY_RUNNER_HPP_
