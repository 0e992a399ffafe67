// Escaping and shortening a user's text, for each format that a report is written in.
#ifndef UELU_PLUGINS_REPORTERS_OUTPUT_TEXT_HPP_
#define UELU_PLUGINS_REPORTERS_OUTPUT_TEXT_HPP_

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace uelu::reporters {

// Decodes UTF-8, with U+FFFD for each invalid byte.
std::u32string CodePoints(std::string_view text);

// Valid UTF-8, with spaces for line breaks and other control characters.
std::string OneLine(std::string_view text);

// The text's length in code points.
std::size_t Length(std::string_view text);

// At most `length` code points, with "…" for the middle: labels often differ only at the end.
std::string Shorten(std::string_view text, std::size_t length);
// Applies `shorten` to each text. Different texts that it would make equal lose their common prefix
// and suffix instead or, failing that, get a number.
std::vector<std::string> ShortenApart(
    const std::vector<std::string>& texts,
    const std::function<std::string(const std::string&)>& shorten);
std::vector<std::string> ShortenApart(const std::vector<std::string>& texts, std::size_t length);

// The text's words in lines of at most `length` code points. A longer word has a line to itself.
std::vector<std::string> Wrap(std::string_view text, std::size_t length);

// A file name that needs no quoting anywhere. Different names give different results.
std::string SafeFileName(std::string_view name);

// A CSV cell: quoted if need be, and with a ' before what a spreadsheet would take for a formula.
std::string EscapeCsv(std::string_view text);

// HTML for an element's content or a quoted attribute.
std::string EscapeHtml(std::string_view text);

// A string literal of gnuplot's, quotes included, for a terminal with enhanced text off.
std::string QuoteGnuplot(std::string_view text);

// LaTeX that needs no package. pdflatex shows a character that its fonts lack as [U+4E2D]; XeLaTeX
// and LuaLaTeX get the character itself.
std::string EscapeLatex(std::string_view text);

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_OUTPUT_TEXT_HPP_
