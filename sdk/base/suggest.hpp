// Suggesting the name that a user meant.
#ifndef UELU_SDK_BASE_SUGGEST_HPP_
#define UELU_SDK_BASE_SUGGEST_HPP_

#include <span>
#include <string>
#include <string_view>

namespace uelu {

// The end of an error message, `; did you mean "epochs"?`, if what was typed is a plausible slip
// for a valid name or another way to write it. Otherwise empty: a wrong hint is worse than none.
std::string DidYouMean(std::string_view typed, std::span<const std::string> valid);

// As DidYouMean, but without a hint it lists the valid names, unless there are many.
std::string Suggestion(std::string_view typed, std::span<const std::string> valid);

}  // namespace uelu

#endif  // UELU_SDK_BASE_SUGGEST_HPP_
