// Tries a formula on a range of inputs, for the faults that would spoil a training run.
#ifndef UELU_SDK_FORMULA_INSPECT_AUDIT_HPP_
#define UELU_SDK_FORMULA_INSPECT_AUDIT_HPP_

#include <string>
#include <uelu/formula.hpp>
#include <vector>

namespace uelu::formula {

// Inputs within this distance of 0 are ordinary: a model's preactivations reach them.
inline constexpr double kOrdinaryInput = 20;

// Each kind of finding appears once, with the input nearest to 0 that shows it.
struct Findings {
  std::vector<std::string> faults;
  std::vector<std::string> warnings;
};

// `formula` must have passed Check. A scheduled parameter is tried at both of its ends.
Findings Audit(const Formula& formula);

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_INSPECT_AUDIT_HPP_
