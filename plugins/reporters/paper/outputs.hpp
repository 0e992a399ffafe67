// What the paper reporter writes. In its CSVs the Python study's columns come first.
#ifndef UELU_PLUGINS_REPORTERS_PAPER_OUTPUTS_HPP_
#define UELU_PLUGINS_REPORTERS_PAPER_OUTPUTS_HPP_

#include <cstdint>
#include <string>
#include <vector>

#include "plugins/reporters/analysis/search.hpp"
#include "plugins/reporters/figures/gnuplot.hpp"
#include "plugins/reporters/output/publish.hpp"

namespace uelu::reporters {

std::string AggregateCsv(const StudyReport& study);
std::string ComparisonsCsv(const StudyReport& study);
// The same rows with typed values, and a search's result, which `--json` prints.
std::string ComparisonsJson(const StudyReport& study, const std::optional<SearchReport>& search);
// Every candidate of a search, in the order of its leaderboard.
std::string SearchCsv(const SearchReport& search);

// tables/*.tex and report.tex. They need no more than LaTeX's base and recommended packages.
Files LatexFiles(const StudyReport& study, const std::optional<SearchReport>& search,
                 const Gallery& gallery);

// For standard output: a search's result, then each experiment's comparisons in aligned columns,
// and what they mean.
std::string TerminalSummary(const StudyReport& study, const std::optional<SearchReport>& search);

// The files in an experiment's own folder: every run's rows, and summary.json.
Files ExperimentFiles(const ExperimentReport& experiment);
std::string SummaryJson(const ExperimentReport& experiment);

struct EndedRun {
  const Arm* arm;
  const RunResult* run;
  std::uint32_t status;
  bool unstable;

  // Empty unless the run is done, so that a diverged run shows no metrics.
  std::optional<double> Final(std::string_view metric) const {
    return status == UELU_RUN_DONE ? run->Final(metric) : std::nullopt;
  }
};

// The runs that are done, diverged or failed, sorted by seed and then by arm.
std::vector<EndedRun> EndedRuns(const ExperimentReport& experiment);

// The declared final metrics, and then any others that the runs recorded.
std::vector<std::string> FinalColumns(const ExperimentResults& results);

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_PAPER_OUTPUTS_HPP_
