// What an experiment's verdicts are about: the model, the data, and what was tuned.
#ifndef UELU_PLUGINS_REPORTERS_ANALYSIS_SCOPE_HPP_
#define UELU_PLUGINS_REPORTERS_ANALYSIS_SCOPE_HPP_

#include <string>

#include "plugins/reporters/analysis/study.hpp"

namespace uelu::reporters {

// "The model has 107k parameters, and trains on 1.02M tokens in 500 steps, in bf16. Data: …". It
// leaves out what the runs did not record.
std::string ModelAndData(const ExperimentReport& experiment);

// A warning that the verdicts may reflect the learning rate or the activation's scale, and not its
// shape. Empty if the experiment tuned the input gain and matched the output's scale.
std::string WhatWasNotControlled(const ExperimentReport& experiment);

// The same for the formulas in other roles. Empty if no verdict is about one.
std::string UncontrolledRoles(const ExperimentReport& experiment);

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_ANALYSIS_SCOPE_HPP_
