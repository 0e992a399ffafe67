// A formula's hash, and its text.
#ifndef UELU_SDK_FORMULA_GRAPH_IDENTITY_HPP_
#define UELU_SDK_FORMULA_GRAPH_IDENTITY_HPP_

#include <string>
#include <uelu/formula.hpp>
#include <vector>

#include "sdk/formula/graph/operations.hpp"

namespace uelu::formula {

// Identifies the expression, its regions, and its parameters' names, kinds and bounds. It leaves
// out what ParameterSettings can change, and the order in which the nodes were recorded, which
// differs between compilers. Run folders store it, so it never changes between releases.
std::string Hash(const Formula& formula);

// The expression as a protocol would spell it, such as "z * tanh(softplus(z))". It is cut short
// after 4,000 characters.
std::string ToText(const Formula& formula);

// One node of that text, given the text of each earlier node.
Phrase Spell(const UeluNode& node, const Formula& formula, const std::vector<Phrase>& earlier);

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_GRAPH_IDENTITY_HPP_
