// Whether a formula is safe to evaluate.
#ifndef UELU_SDK_FORMULA_CHECK_HPP_
#define UELU_SDK_FORMULA_CHECK_HPP_

#include <absl/status/status.h>

#include <uelu/formula.hpp>

namespace uelu::formula {

// InvalidArgument, naming the node or parameter, if the graph is malformed or too large, has an
// unknown operation, or gives a parameter a value outside its range.
absl::Status Check(const Formula& formula);

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_CHECK_HPP_
