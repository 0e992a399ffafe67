// The scale of an evolved formula in any role but the MLP's. Evolution ignores scale, and those
// roles tune no gain. So each formula is given the scale of the role's published formula.
#ifndef UELU_SDK_SEARCH_PLACEMENT_HPP_
#define UELU_SDK_SEARCH_PLACEMENT_HPP_

#include <string_view>
#include <uelu/formula.hpp>

namespace uelu::search {

// b * formula(a * z), with a and b rounded to three digits. It bends where the role's published
// formula does, and has that formula's RMS on inputs of the role's usual size. The published
// formulas are DyT for a norm, a sigmoid gate for attention, and a soft cap of 15 for the logits.
// `gain` is the Shape::gain of `formula`.
Formula AtPublishedScale(const Formula& formula, double gain, std::string_view role);

}  // namespace uelu::search

#endif  // UELU_SDK_SEARCH_PLACEMENT_HPP_
