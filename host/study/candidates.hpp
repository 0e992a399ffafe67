// Deriving an experiment's variants: its tuning candidates, and its copies at other training
// lengths. Each variant is stored and run as an experiment inside the experiment's folder.
#ifndef UELU_HOST_STUDY_CANDIDATES_HPP_
#define UELU_HOST_STUDY_CANDIDATES_HPP_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/study/study.hpp"

namespace uelu::host {

// A value that the user never listed may be one that the experiment cannot take. So a run that
// fails past the grid's edge is recorded as diverged, with a message that starts with this.
inline constexpr std::string_view kFailedPastTheEdge = "it failed past the edge of the grid: ";

// The name of the folder of the candidate with those values of the tuned settings.
std::string CandidateName(const std::vector<Value>& values);

// The experiment with those values of the tuned settings. The plugin has prepared only the
// candidates that the protocol lists, so any other is a modified copy of the most similar listed
// one.
ExperimentSpec CandidateAt(const PlannedExperiment& experiment, const std::vector<Value>& values);

// The value of ArmSpec::tuned if tuning chooses those values: the tuned settings and their
// followers.
Settings TunedSettingsAt(const PlannedExperiment& experiment, const std::vector<Value>& values);

// The experiment at each of its other training lengths. Shares that round to the same length give
// one experiment, and a share that rounds to the full length gives none.
std::vector<ExperimentSpec> OtherLengthsOf(const ExperimentSpec& spec);

// The candidate that this experiment would make in place of `recorded`, which comes from an output
// folder. Empty if its present grid and lengths could make none of that name.
std::optional<ExperimentSpec> CandidateLike(const PlannedExperiment& experiment,
                                            const ExperimentSpec& recorded);

}  // namespace uelu::host

#endif  // UELU_HOST_STUDY_CANDIDATES_HPP_
