// A formula's hash, and its text.
#ifndef UELU_SDK_FORMULA_GRAPH_IDENTITY_HPP_
#define UELU_SDK_FORMULA_GRAPH_IDENTITY_HPP_

#include <string>
#include <uelu/formula.hpp>

namespace uelu::formula {

// Identifies the expression, its regions, and its parameters' names, kinds and bounds. It leaves
// out what ParameterSettings can change, and the order in which the nodes were recorded, which
// differs between compilers. Run folders store it, so it never changes between releases.
std::string Hash(const Formula& formula);

// The expression as a protocol would spell it, such as "z * tanh(softplus(z))".
std::string ToText(const Formula& formula);

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_GRAPH_IDENTITY_HPP_
