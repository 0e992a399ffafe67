// Keeping a user's text as text, in each language that a report is written in.
#ifndef UELU_PLUGINS_REPORTERS_OUTPUT_TEXT_HPP_
#define UELU_PLUGINS_REPORTERS_OUTPUT_TEXT_HPP_

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace uelu::reporters {

// With U+FFFD for each byte that is not UTF-8.
std::u32string CodePoints(std::string_view text);

// Valid UTF-8, with spaces for line breaks and other control characters.
std::string OneLine(std::string_view text);

// In code points.
std::size_t Length(std::string_view text);

// At most `length` code points, with "…" for the middle: labels often differ only at the end.
std::string Shorten(std::string_view text, std::size_t length);
// Applies `shorten` to each, and keeps different texts different: those that it would confuse lose
// what they have in common instead, or failing that get a number.
std::vector<std::string> ShortenApart(
    const std::vector<std::string>& texts,
    const std::function<std::string(const std::string&)>& shorten);
std::vector<std::string> ShortenApart(const std::vector<std::string>& texts, std::size_t length);

// A file name that needs no quoting anywhere. Different names give different results.
std::string SafeFileName(std::string_view name);

// Quoted if need be, and with a ' before what a spreadsheet would take for a formula.
std::string EscapeCsv(std::string_view text);

// For an element's content or a quoted attribute.
std::string EscapeHtml(std::string_view text);

// A string literal, quotes included, for a terminal with enhanced text off.
std::string QuoteGnuplot(std::string_view text);

// Needs no package. pdflatex shows a character that its fonts lack as [U+4E2D]; XeLaTeX and
// LuaLaTeX get the character itself.
std::string EscapeLatex(std::string_view text);

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_OUTPUT_TEXT_HPP_
