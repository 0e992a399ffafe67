// `validate`'s checks, before training.
#ifndef UELU_HOST_PLAN_FORMULA_CHECKS_HPP_
#define UELU_HOST_PLAN_FORMULA_CHECKS_HPP_

#include "host/plan/plan.hpp"

namespace uelu::host {

// Warns of what the audit finds in the plan's formulas. It refuses nothing, since a fault may lie
// where the model never goes.
void WarnOfFaultyFormulas(const Plan& plan);

}  // namespace uelu::host

#endif  // UELU_HOST_PLAN_FORMULA_CHECKS_HPP_
