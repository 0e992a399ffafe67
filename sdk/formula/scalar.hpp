// A formula in double, one value at a time: the oracle for the other forms, and what plots draw.
#ifndef UELU_SDK_FORMULA_SCALAR_HPP_
#define UELU_SDK_FORMULA_SCALAR_HPP_

#include <span>
#include <uelu/formula.hpp>
#include <vector>

namespace uelu::formula {

// The value of every node, at input `z`.
std::vector<double> EvaluateNodes(std::span<const UeluNode> nodes, double z,
                                  std::span<const double> parameters);

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_SCALAR_HPP_
