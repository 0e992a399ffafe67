#include "sdk/formula/text/notation.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "sdk/base/numbers.hpp"
#include "sdk/formula/graph/operations.hpp"
#include "sdk/formula/text/scanner.hpp"
#include "sdk/formula/text/writer.hpp"

namespace uelu::formula {
namespace {

// Drops what only sets the layout, and leaves one spelling of each symbol.
std::string WithoutLayout(std::string_view text) {
  std::vector<std::pair<std::string_view, std::string_view>> changes = {
      {"\\cdot", "*"},        {"\\times", "*"},      {"\\odot", "*"},
      {"\\cdots", "..."},     {"**", "^"},           {"\\dfrac", "\\frac"},
      {"\\tfrac", "\\frac"},  {"\\lvert", "|"},      {"\\rvert", "|"},
      {"\\{", "("},           {"\\}", ")"},          {"\\_", "_"},
      {"\\le", "<="},         {"\\leq", "<="},       {"\\ge", ">="},
      {"\\geq", ">="},        {"\\ne", "!="},        {"\\neq", "!="},
      {"\u03B1", "\\alpha "}, {"\u03B2", "\\beta "}, {"\u03C3", "\\sigma "},
      {"\u03A6", "\\Phi "}};
  // In double quotes, TOML reads the start of these commands as a control character.
  changes.insert(changes.end(),
                 {{"\frac", "\\frac"}, {"\tanh", "\\tanh"}, {"\times", "*"}, {"\beta", "\\beta"}});
  for (const char* layout :
       {"$", "\\[", "\\]", "\\(", "\\)", "\\,", "\\;", "\\:", "\\!", "\\ ", "\\left", "\\right",
        "\\big", "\\bigl", "\\bigr", "\\Big", "\\Bigl", "\\Bigr", "\\displaystyle"})
    changes.emplace_back(layout, " ");
  return absl::StrReplaceAll(text, changes);
}

// Drops a left side such as "f(x) =", unless more lines follow, which would make it a step.
std::string_view RightSide(std::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  const std::size_t sign = text.find_first_of("=<>!+-*/^;");
  if (sign == std::string_view::npos || text[sign] != '=' || absl::StrContains(text, '\n'))
    return text;
  const std::string_view left = absl::StripAsciiWhitespace(text.substr(0, sign));
  const bool is_name = left.ends_with(')') || !absl::StrContains(left, ' ');
  return is_name && !text.substr(sign).starts_with("==") ? text.substr(sign + 1) : text;
}

// Recursive descent that writes text. After GiveUp the scanner is at its end, so every loop stops.
class NotationReader {
 public:
  NotationReader(std::string_view text, bool is_latex, const Scope& scope)
      : in_(text), is_latex_(is_latex), scope_(scope) {}

  std::optional<std::string> ReadAll() {
    Phrase whole = Relation();
    if (gave_up_ || !in_.AtEnd()) return std::nullopt;
    return std::move(whole.text);
  }

 private:
  static Phrase Joined(const Phrase& left, std::string_view symbol, const Phrase& right,
                       Precedence precedence) {
    return {absl::StrCat(left.Within(std::max(precedence, Precedence::kSum)), " ", symbol, " ",
                         right.Within(Tighter(precedence))),
            precedence};
  }

  Phrase Relation() {
    Phrase left = Sum();
    for (const std::string_view symbol : {"<=", ">=", "==", "!=", "<", ">"}) {
      if (in_.Take(symbol)) return Joined(left, symbol, Sum(), Precedence::kComparison);
    }
    return left;
  }

  Phrase Sum() {
    Phrase sum = Product();
    while (in_.Peek() == '+' || in_.Peek() == '-') {
      const std::string symbol(1, in_.TakeCharacter());
      sum = Joined(sum, symbol, Product(), Precedence::kSum);
    }
    return sum;
  }

  Phrase Product() {
    Phrase product = Signed();
    for (bool divided = false; in_.Peek() == '*' || in_.Peek() == '/' || FactorFollows();) {
      // 1/2x may be x/2 or 1/(2x).
      if (divided && FactorFollows()) return GiveUp();
      divided = in_.Take("/");
      if (!divided) in_.Take("*");
      product = Joined(product, divided ? "/" : "*", Signed(), Precedence::kProduct);
    }
    return product;
  }

  // Whether a factor is next, with no operator before it. A number is not, since x2 is more likely
  // a power that lost its superscript. Outside LaTeX, x[0] is an index.
  bool FactorFollows() {
    const char next = in_.Peek();
    return absl::ascii_isalpha(next) || next == '\\' || next == '(' || next == '{' ||
           (next == '[' && is_latex_) || (next == '|' && closing_ != '|');
  }

  Phrase Signed() {
    if (!in_.Take("-")) return Power();
    return {"-" + Power().Within(Precedence::kCall), Precedence::kSign};
  }

  Phrase Power() {
    Phrase base = Atom();
    return in_.Take("^") ? Raised(base, Exponent()) : std::move(base);
  }

  Phrase Exponent() {
    if (in_.Peek() == '{' || in_.Peek() == '(') return Atom();
    const bool negative = in_.Take("-");
    Phrase exponent = Atom();
    // Whoever writes e^-2x may mean all of -2x, though LaTeX does not.
    if (in_.Adjoins() && absl::ascii_isalnum(in_.Peek())) return GiveUp();
    if (!negative) return exponent;
    return {"-" + exponent.Within(Precedence::kCall), Precedence::kSign};
  }

  // Every recursion passes through here.
  Phrase Atom() {
    if (gave_up_ || ++depth_ > kMaxTextDepth) return GiveUp();
    Phrase atom = BareAtom();
    --depth_;
    return atom;
  }

  Phrase BareAtom() {
    if (absl::ascii_isdigit(in_.Peek()) || in_.Peek() == '.') {
      const absl::StatusOr<double> number = in_.TakeNumber();
      return number.ok() ? Phrase{FormatNumber(*number)} : GiveUp();
    }
    if (in_.Take("\\")) return Command();
    if (absl::ascii_isalpha(in_.Peek())) return Letters();
    const bool is_absolute = in_.Peek() == '|';
    const std::vector<Phrase> inner = Bracketed();
    if (inner.size() != 1) return GiveUp();
    return is_absolute ? Phrase{"abs(" + inner[0].text + ")"} : inner[0];
  }

  // What stands between a pair of brackets or bars, split at its commas.
  std::vector<Phrase> Bracketed() {
    const std::size_t kind = std::string_view("([{|").find(in_.TakeCharacter());
    if (kind == std::string_view::npos) return {GiveUp()};
    const char outer = std::exchange(closing_, ")]}|"[kind]);
    std::vector<Phrase> parts = {Relation()};
    while (in_.Take(",")) parts.push_back(Relation());
    if (in_.TakeCharacter() != std::exchange(closing_, outer)) return {GiveUp()};
    return parts;
  }

  // A known name, or else one letter of a product such as ax.
  Phrase Letters() {
    const std::string word(in_.PeekName());
    if (IsVariable(word) || scope_.HasFunction(word)) return Named(std::string(in_.TakeName()));
    const std::string letter(1, in_.TakeCharacter());
    const bool stands_alone = word.size() == 1 || word[1] == '_';
    return stands_alone || IsVariable(letter) ? Named(letter) : GiveUp();
  }

  Phrase Command() {
    std::string name;
    while (in_.Adjoins() && absl::ascii_isalpha(in_.Peek())) name += in_.TakeCharacter();
    if (name == "frac") {
      const Phrase numerator = CommandArgument();
      return Joined(numerator, "/", CommandArgument(), Precedence::kProduct);
    }
    if (name == "sqrt") return {"sqrt(" + CommandArgument().text + ")"};
    if (name == "operatorname" || name == "mathrm" || name == "text") {
      if (!in_.Take("{")) return GiveUp();
      name = in_.TakeName();
      return !name.empty() && in_.Take("}") ? Named(name) : GiveUp();
    }
    // LaTeX's \sum has an index, and is not ours.
    const bool is_known = IsVariable(name) || IsGreekLetter(name) || name == "Phi" ||
                          (scope_.HasFunction(name) && name != "sum");
    return is_known ? Named(name) : GiveUp();
  }

  // A group in braces, or one digit, as in \frac12.
  Phrase CommandArgument() {
    if (absl::ascii_isdigit(in_.Peek())) return {std::string(1, in_.TakeCharacter())};
    return in_.Peek() == '{' ? Atom() : GiveUp();
  }

  Phrase Named(std::string name) {
    static const std::map<std::string, std::string> kSymbols = {
        {"sigma", "sigmoid"}, {"Phi", "normal_cdf"}, {"sg", "stop_gradient"}, {"sgn", "sign"}};
    if (in_.Take("_")) {
      const std::string index = in_.Take("{") ? Subscript() : std::string(1, in_.TakeCharacter());
      name += IsVariable(name + index) || name == "log" ? index : "_" + index;
    }
    if (IsVariable(name)) return {name};
    if (name == "e") return in_.Take("^") ? Phrase{"exp(" + Exponent().text + ")"} : GiveUp();
    if (kSymbols.contains(name) && in_.Peek() == '(') return Applied(kSymbols.at(name));
    if (scope_.HasFunction(name)) return Applied(name);
    // Before a bracket, an undeclared name may be a function, unless it is a usual coefficient.
    const bool is_coefficient = name == "alpha" || name == "beta" || name == "lambda";
    const bool is_name = Scanner(name).PeekName() == name && !kSymbols.contains(name);
    return is_name && (is_coefficient || in_.Peek() != '(') ? Phrase{name} : GiveUp();
  }

  std::string Subscript() {
    std::string index;
    while (absl::ascii_isalnum(in_.Peek())) index += in_.TakeCharacter();
    return in_.Take("}") ? index : GiveUp().text;
  }

  Phrase Applied(const std::string& function) {
    std::optional<Phrase> power;
    if (in_.Take("^")) {
      power = Exponent();
      // sin^-1 is the inverse.
      if (!std::ranges::all_of(power->text, absl::ascii_isdigit)) return GiveUp();
    }
    std::vector<Phrase> arguments;
    if (absl::StrContains("([{", in_.Peek())) {
      arguments = Bracketed();
    } else {
      arguments = {Power()};
      // Without brackets, nothing shows where the argument of sin 2x or sin x/2 ends.
      if (FactorFollows() || in_.Peek() == '/' || in_.Peek() == '*') return GiveUp();
    }
    const auto append = [](std::string* text, const Phrase& phrase) { *text += phrase.text; };
    Phrase call{absl::StrCat(function, "(", absl::StrJoin(arguments, ", ", append), ")")};
    return power ? Raised(call, *power) : std::move(call);
  }

  bool IsVariable(std::string_view name) const { return name == "pi" || scope_.HasVariable(name); }

  Phrase GiveUp() {
    gave_up_ = true;
    in_ = Scanner("");
    return {};
  }

  Scanner in_;
  bool is_latex_;
  const Scope& scope_;
  char closing_ = '\0';  // what ends the innermost bracket
  int depth_ = 0;
  bool gave_up_ = false;
};

}  // namespace

std::string InAscii(std::string_view text) {
  return absl::StrReplaceAll(text, {{"\u2212", "-"},
                                    {"\u2013", "-"},
                                    {"\u00D7", "*"},
                                    {"\u00B7", "*"},
                                    {"\u22C5", "*"},
                                    {"\u2217", "*"},
                                    {"\u00B2", "^2"},
                                    {"\u00B3", "^3"},
                                    {"\u03C0", "pi"},
                                    {"\u2264", "<="},
                                    {"\u2265", ">="},
                                    {"\u00A0", " "}});
}

bool IsGreekLetter(std::string_view name) {
  static const std::set<std::string, std::less<>> kGreek = absl::StrSplit(
      "alpha beta gamma delta epsilon zeta eta theta kappa lambda mu nu xi rho sigma tau phi chi "
      "psi omega",
      ' ');
  return kGreek.contains(name);
}

std::optional<std::size_t> FindLatex(std::string_view text) {
  for (Scanner in(text); !in.AtEnd();) {
    const std::size_t position = in.Next();
    const char character = in.TakeCharacter();
    // A backslash that ends a line is Python's.
    if (character == '$' || character == '{' || (character == '\\' && !in.StartsLine()))
      return position;
  }
  return std::nullopt;
}

std::optional<std::string> OurSpelling(std::string_view text, const Scope& scope) {
  const std::string plain = WithoutLayout(text);
  return NotationReader(RightSide(plain), FindLatex(text).has_value(), scope).ReadAll();
}

}  // namespace uelu::formula
