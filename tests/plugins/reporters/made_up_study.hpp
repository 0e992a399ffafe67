// Results for the reporters' tests and benchmark, of a kind of experiment that no plugin ships.
#ifndef UELU_TESTS_PLUGINS_REPORTERS_MADE_UP_STUDY_HPP_
#define UELU_TESTS_PLUGINS_REPORTERS_MADE_UP_STUDY_HPP_

#include <cstdint>
#include <string>
#include <uelu/results.hpp>
#include <vector>

namespace uelu::testing {

// Its deciding metric is `score`, a percentage of which more is better. It also has an `error`.
ExperimentResults MadeUpExperiment(std::string name, std::vector<Arm> arms);

// An arm that has a finished run with each score, from seed 1. It computes max(z, 0) if it is named
// "gelu", and otherwise max(z, 0.1 * z), which is no rescaling of that.
Arm MadeUpArm(const std::string& name, const std::vector<double>& scores);

// An arm with regions and a width that is learned at that scope, and every table that this gives.
Arm MadeUpGate(const std::string& name, double width, std::uint16_t scope,
               const std::vector<double>& scores);

}  // namespace uelu::testing

#endif  // UELU_TESTS_PLUGINS_REPORTERS_MADE_UP_STUDY_HPP_
