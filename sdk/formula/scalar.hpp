// A formula in double, one value at a time: the oracle for the other forms, and what plots draw.
#ifndef UELU_SDK_FORMULA_SCALAR_HPP_
#define UELU_SDK_FORMULA_SCALAR_HPP_

#include <cstdint>
#include <span>
#include <uelu/formula.hpp>
#include <vector>

namespace uelu::formula {

// The result of an operation that has operands. It ignores those that it does not take.
double Apply(std::uint32_t op, double a, double b, double c);

// Each parameter's value at the start of training.
std::vector<double> InitialValues(const Formula& formula);

// The value of every node, at input `z`.
std::vector<double> EvaluateNodes(std::span<const UeluNode> nodes, double z,
                                  std::span<const double> parameters);

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_SCALAR_HPP_
