// Suggesting the name that a user meant.
#ifndef UELU_SDK_BASE_SUGGEST_HPP_
#define UELU_SDK_BASE_SUGGEST_HPP_

#include <span>
#include <string>
#include <string_view>

namespace uelu {

// How many edits turn one name into the other, ignoring case. Swapping two neighbours is one edit.
std::size_t EditDistance(std::string_view from, std::string_view to);

// The end of an error message: `; did you mean "epochs"?`, naming the nearest valid name. If none
// is near, it lists the valid names too. Empty if there are none.
std::string Suggestion(std::string_view typed, std::span<const std::string> valid);

}  // namespace uelu

#endif  // UELU_SDK_BASE_SUGGEST_HPP_
