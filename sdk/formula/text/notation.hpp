// Mathematics as papers write it, in LaTeX or as plain text. The parser accepts its Unicode
// symbols, but not its grammar, which is often ambiguous. This file translates such a text, so that
// the error message can suggest a formula that does parse.
#ifndef UELU_SDK_FORMULA_TEXT_NOTATION_HPP_
#define UELU_SDK_FORMULA_TEXT_NOTATION_HPP_

#include <optional>
#include <string>
#include <string_view>

#include "sdk/formula/text/calls.hpp"

namespace uelu::formula {

// Replaces the Unicode symbols of a formula that was pasted from a paper or a web page.
std::string InAscii(std::string_view text);

// Whether LaTeX has a command of this name for a small Greek letter.
bool IsGreekLetter(std::string_view name);

// The position of the first character, outside comments, that only LaTeX would have.
std::optional<std::size_t> FindLatex(std::string_view text);

// "x * sin(x)^2" for "x \sin^2 x". Empty if the text has two readings, as 1/2x has, or none. The
// result may name parameters that are not declared.
std::optional<std::string> OurSpelling(std::string_view text, const Scope& scope);

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_TEXT_NOTATION_HPP_
