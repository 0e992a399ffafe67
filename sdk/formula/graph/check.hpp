// Whether a formula is safe to evaluate.
#ifndef UELU_SDK_FORMULA_GRAPH_CHECK_HPP_
#define UELU_SDK_FORMULA_GRAPH_CHECK_HPP_

#include <absl/status/status.h>

#include <cstddef>
#include <uelu/formula.hpp>

namespace uelu::formula {

inline constexpr std::size_t kMaxNodes = 1024;
inline constexpr std::size_t kMaxParameters = 32;
inline constexpr std::size_t kMaxReductions = 32;
inline constexpr std::size_t kMaxReductionDepth = 6;  // of reductions nested in each other

// InvalidArgument, naming the node or parameter, if the graph is malformed or too large, has an
// unknown operation, or gives a parameter a value outside its range.
absl::Status Check(const Formula& formula);

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_GRAPH_CHECK_HPP_
