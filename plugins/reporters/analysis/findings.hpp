// The sentences of a report: its findings, its warnings and its method.
#ifndef UELU_PLUGINS_REPORTERS_ANALYSIS_FINDINGS_HPP_
#define UELU_PLUGINS_REPORTERS_ANALYSIS_FINDINGS_HPP_

#include <string>
#include <vector>

#include "plugins/reporters/analysis/study.hpp"

namespace uelu::reporters {

// How many of the arm's runs were scored at a checkpoint from before the last tenth of training.
std::size_t CountEarlyCheckpoints(const ExperimentReport& experiment, const ArmReport& arm);

// Warnings of arms that are not shown or have no result yet, withheld verdicts, rescaled arms,
// stricter tests, unequal model sizes, unstable runs, early checkpoints and tuning.
std::vector<std::string> Warnings(const ExperimentReport& experiment);

// What the verdicts alone do not say: the compute that each difference saves, each arm's nearest
// rescaled baseline, what would decide an open comparison, and what was not controlled.
std::vector<std::string> Interpretation(const ExperimentReport& experiment);

// What a reader may conclude from an experiment: its model and data, its verdicts, their
// interpretation, and the warnings.
std::vector<std::string> Findings(const ExperimentReport& experiment);

// How the comparisons are made.
std::string Method(const StudyReport& study);

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_ANALYSIS_FINDINGS_HPP_
