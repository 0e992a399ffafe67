// The files in an experiment's own folder: every run's rows, and summary.json.
#ifndef UELU_PLUGINS_REPORTERS_PAPER_EXPERIMENT_FILES_HPP_
#define UELU_PLUGINS_REPORTERS_PAPER_EXPERIMENT_FILES_HPP_

#include <cstdint>
#include <string>
#include <vector>

#include "plugins/reporters/analysis/study.hpp"
#include "plugins/reporters/output/publish.hpp"

namespace uelu::reporters {

struct EndedRun {
  const Arm* arm;
  const RunResult* run;
  std::uint32_t status;
  bool unstable;

  const char* StatusName() const;
};

// The runs that are done, diverged or failed: by seed, then by arm.
std::vector<EndedRun> EndedRuns(const ExperimentReport& experiment);

// The declared metrics, then any other columns that the runs recorded.
std::vector<std::string> FinalColumns(const ExperimentResults& results);

Files ExperimentFiles(const ExperimentReport& experiment);

// summary_json.cpp
std::string SummaryJson(const ExperimentReport& experiment);

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_PAPER_EXPERIMENT_FILES_HPP_
