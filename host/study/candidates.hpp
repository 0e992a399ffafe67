// The experiments within an experiment: its tuning candidates, and its other lengths.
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

// The experiment at those values. The plugin has prepared only the listed candidates, so any other
// is derived from the nearest of them.
ExperimentSpec CandidateAt(const PlannedExperiment& experiment, const std::vector<Value>& values);

// The settings that an arm has of its own if tuning chooses those values.
Settings TunedSettingsAt(const PlannedExperiment& experiment, const std::vector<Value>& values);

// The experiment at each of its other lengths. Shares that round to the same length give it once.
std::vector<ExperimentSpec> OtherLengthsOf(const ExperimentSpec& spec);

// A candidate that an output folder has, as this experiment would make it. Empty if it would not.
std::optional<ExperimentSpec> CandidateLike(const PlannedExperiment& experiment,
                                            const ExperimentSpec& recorded);

}  // namespace uelu::host

#endif  // UELU_HOST_STUDY_CANDIDATES_HPP_
