#include "plugins/reporters/output/text.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <map>
#include <set>

#include "sdk/base/digest.hpp"
#include "sdk/base/unicode.hpp"

namespace uelu::reporters {
namespace {

std::string Encode(std::u32string_view decoded) {
  std::string text;
  for (const char32_t code_point : decoded) AppendCodePoint(code_point, text);
  return text;
}

// Text symbols such as \$ and \textquotedbl are avoided: they need fonts that a small TeX
// installation lacks. Braces keep [ and * from being read as part of the \\ before them.
const std::map<char32_t, std::string_view>& LatexSymbols() {
  // clang-format off
  static const std::map<char32_t, std::string_view> symbols = {
      {'#', "\\#"}, {'%', "\\%"}, {'&', "\\&"}, {'_', "\\_"}, {'{', "\\{"}, {'}', "\\}"},
      {'$', "{\\char36}"}, {'"', "\\texttt{\\char34}"}, {'\\', "\\textbackslash{}"},
      {'^', "\\^{}"}, {'~', "\\~{}"}, {'<', "$<$"}, {'>', "$>$"}, {'|', "$|$"},
      {'`', "\\`{}"}, {'[', "{[}"}, {'*', "{*}"},
      {U'±', "$\\pm$"}, {U'−', "$-$"}, {U'×', "$\\times$"}, {U'÷', "$\\div$"}, {U'·', "$\\cdot$"},
      {U'→', "$\\rightarrow$"}, {U'≤', "$\\leq$"}, {U'≥', "$\\geq$"}, {U'∞', "$\\infty$"},
      {U'²', "$^2$"}, {U'³', "$^3$"}, {U'′', "$'$"}, {U'µ', "$\\mu$"}, {U'…', "\\dots{}"},
      {U'–', "--"}, {U'—', "---"}, {U'‘', "{`}"}, {U'’', "{'}"}, {U'“', "{``}"}, {U'”', "{''}"},
      {U'α', "$\\alpha$"}, {U'β', "$\\beta$"}, {U'γ', "$\\gamma$"}, {U'δ', "$\\delta$"},
      {U'ε', "$\\varepsilon$"}, {U'ζ', "$\\zeta$"}, {U'η', "$\\eta$"}, {U'θ', "$\\theta$"},
      {U'ι', "$\\iota$"}, {U'κ', "$\\kappa$"}, {U'λ', "$\\lambda$"}, {U'μ', "$\\mu$"},
      {U'ν', "$\\nu$"}, {U'ξ', "$\\xi$"}, {U'ο', "$o$"}, {U'π', "$\\pi$"}, {U'ρ', "$\\rho$"},
      {U'ς', "$\\varsigma$"}, {U'σ', "$\\sigma$"}, {U'τ', "$\\tau$"}, {U'υ', "$\\upsilon$"},
      {U'φ', "$\\varphi$"}, {U'χ', "$\\chi$"}, {U'ψ', "$\\psi$"}, {U'ω', "$\\omega$"},
      {U'Γ', "$\\Gamma$"}, {U'Δ', "$\\Delta$"}, {U'Θ', "$\\Theta$"}, {U'Λ', "$\\Lambda$"},
      {U'Ξ', "$\\Xi$"}, {U'Π', "$\\Pi$"}, {U'Σ', "$\\Sigma$"}, {U'Υ', "$\\Upsilon$"},
      {U'Φ', "$\\Phi$"}, {U'Ψ', "$\\Psi$"}, {U'Ω', "$\\Omega$"}};
  // clang-format on
  return symbols;
}

// Maps each text to a form with "…" in place of most of the prefix and suffix that all share.
std::map<std::string, std::string> WithoutWhatIsShared(const std::set<std::string>& texts) {
  constexpr std::size_t kKept = 4;  // at the start, and on each side of what differs
  const std::u32string first = CodePoints(*texts.begin());
  std::size_t start = first.size();
  std::size_t end = first.size();
  for (const std::string& text : texts) {
    const std::u32string other = CodePoints(text);
    start = std::min<std::size_t>(start, std::ranges::mismatch(first, other).in1 - first.begin());
    end = std::min<std::size_t>(
        end, std::mismatch(first.rbegin(), first.rend(), other.rbegin(), other.rend()).first -
                 first.rbegin());
  }
  std::map<std::string, std::string> cut;
  for (const std::string& text : texts) {
    std::u32string rest = CodePoints(text);
    const std::size_t tail = std::min(end, rest.size() - start);
    if (tail > kKept + 1) rest.replace(rest.size() - tail + kKept, tail, U"…");
    if (start > 2 * kKept + 1) rest.replace(kKept, start - 2 * kKept, U"…");
    cut[text] = Encode(rest);
  }
  return cut;
}

bool PdflatexHas(char32_t c) {
  constexpr std::u32string_view kLacking = U"ÐÞðþĄąĐđĘęĦħĮįĸĿŀŉŊŋŦŧŲų";
  return c < 0x7F || (c >= U'À' && c <= U'ž' && kLacking.find(c) == std::u32string_view::npos);
}

std::string LatexOf(char32_t c) {
  const auto symbol = LatexSymbols().find(c);
  if (symbol != LatexSymbols().end()) return std::string(symbol->second);
  std::string itself = Encode({&c, 1});
  if (PdflatexHas(c)) return itself;
  return absl::StrFormat("\\ifdefined\\Umathcode{%s}\\else{\\tiny[U+%04X]}\\allowbreak\\fi{}",
                         itself, static_cast<unsigned>(c));
}

}  // namespace

std::u32string CodePoints(std::string_view text) {
  std::u32string decoded;
  for (std::size_t position = 0; position < text.size();) {
    const std::optional<char32_t> code_point = NextCodePoint(text, position);
    if (!code_point) ++position;
    decoded += code_point.value_or(U'\uFFFD');
  }
  return decoded;
}

std::string OneLine(std::string_view text) {
  std::u32string decoded = CodePoints(text);
  for (char32_t& c : decoded) {
    const bool control = c < ' ' || (c >= 0x7F && c <= 0xA0);
    if (control || c == 0x2028 || c == 0x2029 || c == 0xFFFE || c == 0xFFFF) c = ' ';
  }
  return Encode(decoded);
}

std::size_t Length(std::string_view text) { return CodePoints(text).size(); }

std::string Shorten(std::string_view text, std::size_t length) {
  std::u32string decoded = CodePoints(text);
  if (decoded.size() > length) decoded.replace(length / 2, decoded.size() - length + 1, U"…");
  return Encode(decoded);
}

std::vector<std::string> ShortenApart(
    const std::vector<std::string>& texts,
    const std::function<std::string(const std::string&)>& shorten) {
  std::map<std::string, std::set<std::string>> confused;
  for (const std::string& text : texts) confused[shorten(text)].insert(text);
  std::map<std::string, std::string> shortened;
  std::set<std::string> taken;
  for (const auto& [short_text, group] : confused) {
    if (group.size() > 1) continue;
    shortened[*group.begin()] = short_text;
    taken.insert(short_text);
  }
  for (const auto& [short_text, group] : confused) {
    if (group.size() == 1) continue;
    for (const auto& [text, cut] : WithoutWhatIsShared(group)) {
      std::string& result = shortened[text] = shorten(cut);
      for (int number = 2; !taken.insert(result).second; ++number)
        result = absl::StrCat(shorten(cut), " #", number);
    }
  }
  std::vector<std::string> results;
  for (const std::string& text : texts) results.push_back(shortened.at(text));
  return results;
}

std::vector<std::string> ShortenApart(const std::vector<std::string>& texts, std::size_t length) {
  return ShortenApart(texts, [length](const std::string& text) { return Shorten(text, length); });
}

std::vector<std::string> Wrap(std::string_view text, std::size_t length) {
  std::vector<std::string> lines(1);
  for (const std::string_view word : absl::StrSplit(text, ' ')) {
    if (!lines.back().empty() && Length(lines.back()) + Length(word) >= length)
      lines.emplace_back();
    absl::StrAppend(&lines.back(), lines.back().empty() ? "" : " ", word);
  }
  return lines;
}

std::string SafeFileName(std::string_view name) {
  constexpr std::size_t kLongest = 160;
  std::string safe(name.substr(0, kLongest));
  for (char& c : safe) {
    if (!absl::ascii_isalnum(c) && c != '-' && c != '.') c = '_';
  }
  if (safe.starts_with('.') || safe.starts_with('-')) safe.front() = '_';
  return safe == name && !safe.empty() ? safe
                                       : absl::StrCat(safe, "-", Sha256Of(name).substr(0, 8));
}

std::string EscapeCsv(std::string_view text) {
  const std::string_view start = absl::StripLeadingAsciiWhitespace(text).substr(0, 1);
  const bool formula = start.find_first_of("=+-@") == 0;
  std::string cell = absl::StrCat(formula ? "'" : "", text);
  if (cell.find_first_of(",;\t\"\r\n") == std::string::npos) return cell;
  return absl::StrCat("\"", absl::StrReplaceAll(cell, {{"\"", "\"\""}}), "\"");
}

std::string EscapeHtml(std::string_view text) {
  return absl::StrReplaceAll(
      OneLine(text),
      {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}});
}

std::string QuoteGnuplot(std::string_view text) {
  // Nothing is special between single quotes but the quote, and gnuplot misreads a doubled one at
  // the start. Its terminals expand &#x41; and \U+41, so a space of no width breaks those up.
  const std::string plain =
      absl::StrReplaceAll(OneLine(text), {{"'", "’"}, {"&#", "&\u200B#"}, {"\\U", "\\\u200BU"}});
  return absl::StrCat("'", plain, "'");
}

std::string EscapeLatex(std::string_view text) {
  constexpr int kLongestWord = 24;  // then a line may break, so that no word passes the margin
  std::string escaped;
  int word = 0;
  char32_t previous = 0;
  for (const char32_t c : CodePoints(OneLine(text))) {
    word = c == ' ' ? 0 : word + 1;
    if (word > 0 && word % kLongestWord == 0) escaped += "\\allowbreak{}";
    const bool ligature = c == previous && (c == '-' || c == '\'' || c == ',');
    absl::StrAppend(&escaped, ligature ? "{}" : "", LatexOf(c));
    previous = c;
  }
  return escaped;
}

}  // namespace uelu::reporters
