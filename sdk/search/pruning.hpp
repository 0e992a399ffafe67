// Taking out the parts of a formula that do nothing for its shape.
#ifndef UELU_SDK_SEARCH_PRUNING_HPP_
#define UELU_SDK_SEARCH_PRUNING_HPP_

#include <uelu/formula.hpp>

#include "sdk/formula/scale/shape.hpp"

namespace uelu::search {

// Replaces operations by one of their operands, for as long as the formula stays within that
// Distance of what it was. `shape` is the formula's, before and after.
void Prune(double within, Formula& formula, formula::Shape& shape);

}  // namespace uelu::search

#endif  // UELU_SDK_SEARCH_PRUNING_HPP_
