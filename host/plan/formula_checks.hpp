// `validate`'s checks, before training.
#ifndef UELU_HOST_PLAN_FORMULA_CHECKS_HPP_
#define UELU_HOST_PLAN_FORMULA_CHECKS_HPP_

#include "host/study/study.hpp"

namespace uelu::host {

// Warns of what the audit finds in the study's formulas. It refuses nothing, since a fault may lie
// where the model never goes.
void WarnOfFaultyFormulas(const Study& study);

}  // namespace uelu::host

#endif  // UELU_HOST_PLAN_FORMULA_CHECKS_HPP_
