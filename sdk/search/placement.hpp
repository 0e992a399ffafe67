// The scale at which an evolved formula takes a role other than the MLP's. Evolution is blind to
// scale, and no gain is tuned there, so each is put at the scale of the role's published formula.
#ifndef UELU_SDK_SEARCH_PLACEMENT_HPP_
#define UELU_SDK_SEARCH_PLACEMENT_HPP_

#include <string_view>
#include <uelu/formula.hpp>

namespace uelu::search {

// b * formula(a * z), which bends where DyT, the sigmoid gate or a cap of 15 does, and has that
// one's RMS on inputs of the role's usual size. `gain` is that of the formula's Shape. The factors
// have three digits.
Formula AtPublishedScale(const Formula& formula, double gain, std::string_view role);

}  // namespace uelu::search

#endif  // UELU_SDK_SEARCH_PLACEMENT_HPP_
