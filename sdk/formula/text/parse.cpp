// Recursive descent over this grammar, into the Expr that a plugin would have built:
//
//   formula    = {name "=" comparison end} ([name "=" | "return"] comparison) [end]
//   end        = ";" | line break
//   comparison = sum [("<" | "<=" | ">" | ">=" | "==" | "!=") sum]
//   sum        = product {("+" | "-") product}
//   product    = signed {("*" | "/") signed}
//   signed     = ("-" | "+") signed | atom {"." name arguments} [("^" | "**") signed]
//   atom       = number | [module "."] name [arguments] | "(" comparison ")"
//   arguments  = "(" [argument {"," argument}] ")"
//   argument   = [name "="] (comparison | string | "True" | "False" | "None")
#include "sdk/formula/text/parse.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>
#include <map>
#include <numbers>
#include <uelu/definition.hpp>

#include "sdk/base/status.hpp"
#include "sdk/base/suggest.hpp"
#include "sdk/base/unicode.hpp"
#include "sdk/formula/graph/check.hpp"
#include "sdk/formula/text/calls.hpp"

namespace uelu::formula {
namespace {

constexpr std::size_t kMaxLength = 4096;
constexpr int kMaxDepth = 64;

constexpr std::array kModules = {"torch.nn.functional.",
                                 "torch.special.",
                                 "nn.functional.",
                                 "torch.",
                                 "F.",
                                 "numpy.",
                                 "np.",
                                 "math."};

class Parser {
 public:
  Parser(std::string_view text, Scope& scope) : text_(text), scope_(scope) {}

  absl::StatusOr<Expr> ParseAll() {
    while (true) {
      const std::string_view step = TakeAssignment();
      if (step.empty() && !IsVariable("return") && PeekName() == "return") TakeName();
      UELU_ASSIGN_OR_RETURN(Expr value, Comparison());
      const bool ended = StartsLine() || Peek() == ';';
      Take(";");
      if (Next() == text_.size()) return value;
      if (step.empty() || !ended) return Unexpected("an operator such as \"*\", or the end");
      steps_.insert_or_assign(std::string(step), value);
    }
  }

 private:
  absl::StatusOr<Expr> Comparison() {
    UELU_ASSIGN_OR_RETURN(Expr left, Sum());
    for (const std::string_view symbol : {"<=", ">=", "==", "!=", "<", ">"}) {
      if (!Take(symbol)) continue;
      UELU_ASSIGN_OR_RETURN(Expr right, Sum());
      if (Peek() == '<' || Peek() == '>') {
        return Error(Next(), "comparisons do not chain; write (a < z) * (z < b)");
      }
      if (symbol == "==") return left == right;
      if (symbol == "!=") return left != right;
      if (symbol.front() == '>') std::swap(left, right);
      return symbol.size() == 1 ? left < right : left <= right;
    }
    return left;
  }

  absl::StatusOr<Expr> Sum() {
    UELU_ASSIGN_OR_RETURN(Expr sum, Product());
    while (Peek() == '+' || Peek() == '-') {
      const std::uint32_t op = text_[at_++] == '+' ? UELU_OP_ADD : UELU_OP_SUBTRACT;
      UELU_ASSIGN_OR_RETURN(const Expr term, Product());
      sum = Fold(op, {sum, term});
    }
    return sum;
  }

  absl::StatusOr<Expr> Product() {
    UELU_ASSIGN_OR_RETURN(Expr product, Nested());
    while (Peek() == '*' || Peek() == '/') {
      const std::uint32_t op = text_[at_++] == '*' ? UELU_OP_MULTIPLY : UELU_OP_DIVIDE;
      UELU_ASSIGN_OR_RETURN(const Expr factor, Nested());
      product = Fold(op, {product, factor});
    }
    return product;
  }

  // Every recursion passes through here.
  absl::StatusOr<Expr> Nested() {
    if (++depth_ > kMaxDepth) {
      return Error(Next(), absl::StrCat("the formula nests more than ", kMaxDepth, " deep"));
    }
    absl::StatusOr<Expr> nested = Signed();
    --depth_;
    return nested;
  }

  absl::StatusOr<Expr> Signed() {
    if (Take("+")) return Nested();
    if (Take("-")) {
      UELU_ASSIGN_OR_RETURN(const Expr operand, Nested());
      return Fold(UELU_OP_NEGATE, {operand});
    }
    UELU_ASSIGN_OR_RETURN(Expr base, Atom());
    while (Take(".")) {
      const std::size_t start = Next();
      const std::string method(TakeName());
      if (method.empty() || !Take("(")) return Error(start, "expected a method, as in z.exp()");
      UELU_ASSIGN_OR_RETURN(base, Arguments({method, true, {base}}, start));
    }
    if (!Take("^") && !Take("**")) return base;
    UELU_ASSIGN_OR_RETURN(const Expr exponent, Nested());
    return pow(base, exponent);
  }

  absl::StatusOr<Expr> Atom() {
    if (absl::ascii_isdigit(Peek()) || Peek() == '.') return Number();
    if (absl::ascii_isalpha(Peek()) || Peek() == '_') return Named();
    if (!Take("(")) return Unexpected("a number, a name or \"(\"");
    UELU_ASSIGN_OR_RETURN(Expr inner, Comparison());
    if (!Take(")")) return Unexpected("an operator or \")\"");
    return inner;
  }

  absl::StatusOr<Expr> Number() {
    double value = 0;
    const auto [end, error] =
        std::from_chars(text_.data() + at_, text_.data() + text_.size(), value);
    if (error == std::errc::invalid_argument) return Unexpected("a number");
    if (error != std::errc() || value > std::numeric_limits<float>::max()) {
      return Error(at_, "this number is out of float32's range");
    }
    at_ = end - text_.data();
    return Expr(value);
  }

  absl::StatusOr<Expr> Named() {
    bool pasted = false;
    if (!IsVariable(PeekName())) {
      pasted = std::ranges::any_of(kModules, [this](const char* module) { return Take(module); });
      Take("self.");
    }
    const std::size_t start = Next();
    const std::string name(TakeName());
    // A bracket at the start of a line is not a call of the variable that ended the line before.
    if (Peek() == '(' && !(StartsLine() && IsVariable(name))) {
      Take("(");
      absl::StatusOr<Expr> result = Arguments({name, pasted}, start);
      if (!IsVariable(name) || !absl::StrContains(result.status().message(), "not a function"))
        return result;
      return Error(start,
                   absl::StrCat("\"", name, "\" is not a function; write \"*\" to multiply"));
    }
    if (pasted && (name == "pi" || name == "e"))
      return name == "e" ? std::numbers::e : std::numbers::pi;
    return Variable(name, start);
  }

  bool IsVariable(std::string_view name) const {
    return steps_.contains(name) || scope_.parameters.contains(name) || name == "z" ||
           name == "x" || name == "u";
  }

  absl::StatusOr<Expr> Variable(const std::string& name, std::size_t start) {
    for (const auto* names : {&steps_, &scope_.parameters}) {
      if (names->contains(name)) return names->at(name);
    }
    if (name == "pi") return std::numbers::pi;
    if (name == "u") return u_;
    if (name == "z" || name == "x") {
      if (input_name_.empty()) input_name_ = name;
      if (input_name_ == name) return z_;
      return Error(start,
                   "x and z are two names for one input; keep one, and call a second input u");
    }
    if (name == "e")
      return Error(start, "\"e\" is not declared; for Euler's number write exp(z) or math.e");
    std::vector<std::string> known = {"z", "pi"};
    for (const auto* names : {&steps_, &scope_.parameters}) {
      for (const auto& entry : *names) known.push_back(entry.first);
    }
    return Error(start,
                 absl::StrCat("\"", name, "\" is neither z, u, a step nor a declared parameter",
                              name.size() > 1 ? Suggestion(name, known) : ""));
  }

  // Parses a call's arguments, whose opening bracket has been taken, and returns the call's value.
  absl::StatusOr<Expr> Arguments(Call call, std::size_t start) {
    for (bool more = Peek() != ')'; more; more = Take(",") && Peek() != ')') {
      const std::string keyword(TakeAssignment());
      const bool starts_as_number = absl::ascii_isdigit(Peek()) || Peek() == '-';
      UELU_ASSIGN_OR_RETURN(const Argument argument, OneArgument());
      const Expr* value = std::get_if<Expr>(&argument);
      if (starts_as_number && value != nullptr && value->node().op == UELU_OP_CONSTANT)
        call.has_bare_number = true;
      if (keyword.empty()) {
        call.arguments.push_back(argument);
      } else if (!call.keywords.emplace(keyword, argument).second) {
        return Error(start, absl::StrCat(keyword, " is given twice"));
      }
    }
    if (!Take(")")) return Unexpected("an operator, \",\" or \")\"");
    absl::StatusOr<Expr> result = scope_.Apply(std::move(call));
    return result.ok() ? result : Error(start, result.status().message());
  }

  absl::StatusOr<Argument> OneArgument() {
    if (const char quote = Peek(); quote == '"' || quote == '\'') {
      ++at_;
      const std::string word(TakeName());
      if (!Take({&quote, 1})) return Unexpected("a closing quote");
      return Argument(word);
    }
    if (const std::string_view word = PeekName();
        (word == "True" || word == "False" || word == "None") && !IsVariable(word)) {
      return Argument(std::string(TakeName()));
    }
    UELU_ASSIGN_OR_RETURN(const Expr value, Comparison());
    return Argument(value);
  }

  // Empty if no name is next.
  std::string_view PeekName() {
    std::size_t end = Next();
    if (absl::ascii_isdigit(Peek())) return "";
    while (end < text_.size() && (absl::ascii_isalnum(text_[end]) || text_[end] == '_')) ++end;
    return text_.substr(at_, end - at_);
  }

  std::string_view TakeName() {
    const std::string_view name = PeekName();
    at_ += name.size();
    return name;
  }

  // The name of `name =`, if that is next.
  std::string_view TakeAssignment() {
    const std::size_t start = Next();
    const std::string_view name = TakeName();
    if (!name.empty() && !Take("==") && Take("=")) return name;
    at_ = start;
    return "";
  }

  bool StartsLine() {
    const std::size_t before = text_.substr(0, Next()).find_last_not_of(" \t");
    return before != std::string_view::npos && text_[before] == '\n';
  }

  // Skips white space and comments, and returns where the next token starts.
  std::size_t Next() {
    while (at_ < text_.size() && (absl::ascii_isspace(text_[at_]) || text_[at_] == '#'))
      at_ = text_[at_] == '#' ? std::min(text_.find('\n', at_), text_.size()) : at_ + 1;
    return at_;
  }

  char Peek() { return Next() < text_.size() ? text_[at_] : '\0'; }
  bool Take(std::string_view token) {
    if (!text_.substr(Next()).starts_with(token)) return false;
    at_ += token.size();
    return true;
  }

  absl::Status Unexpected(std::string_view expected) {
    std::size_t end = Next();
    std::string found = "the formula ends";
    if (end < text_.size()) {
      const char32_t code = NextCodePoint(text_, end).value_or(U'\uFFFD');
      found = code > ' ' && code <= '~'
                  ? absl::StrCat("found \"", text_.substr(at_, 1), "\"")
                  : absl::StrFormat("found the character U+%04X (formulas are plain ASCII)",
                                    std::uint32_t{code});
    }
    return Error(at_, absl::StrCat("expected ", expected, ", but ", found));
  }

  // All that precedes an error on its line is ASCII, so bytes are columns.
  absl::Status Error(std::size_t position, std::string_view cause) const {
    const std::string_view before = text_.substr(0, position);
    const std::size_t line_start = before.rfind('\n') + 1;
    std::string line(text_.substr(line_start, text_.find('\n', position) - line_start));
    std::ranges::replace_if(line, absl::ascii_iscntrl, ' ');
    const std::string line_number =
        line_start == 0 ? "" : absl::StrCat("line ", std::ranges::count(before, '\n') + 1, ", ");
    const std::size_t indent = position - line_start;
    return Invalid(line_number, "column ", indent + 1, ": ", cause, "\n  ", line, "\n  ",
                   std::string(indent, ' '), "^");
  }

  std::string_view text_;
  Scope& scope_;
  std::map<std::string, Expr, std::less<>> steps_;
  Expr z_ = Definition::Input();
  Expr u_ = Definition::SecondInput();
  std::string input_name_;  // z or x, whichever came first
  std::size_t at_ = 0;
  int depth_ = 0;
};

// Replaces the Unicode symbols of a formula that was pasted from a paper or a web page.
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

absl::StatusOr<Expr> ParseText(std::string_view text, Scope& scope) {
  if (text.size() <= kMaxLength) return Parser(InAscii(text), scope).ParseAll();
  return Invalid("the formula is ", text.size(), " bytes long; the limit is ", kMaxLength);
}

}  // namespace

absl::StatusOr<Formula> Parse(const Source& source) {
  Scope scope(source);
  Definition& definition = scope.definition;
  // A bad parameter would otherwise show up as a puzzling syntax error.
  UELU_RETURN_IF_ERROR(Check(definition.Finish(0)));

  UELU_ASSIGN_OR_RETURN(const Expr output, ParseText(source.expression, scope));
  if (source.regions) {
    const absl::StatusOr<Expr> below = ParseText(source.regions->first, scope);
    if (!below.ok()) return At("the regions' first bound", below.status());
    const absl::StatusOr<Expr> above = ParseText(source.regions->second, scope);
    if (!above.ok()) return At("the regions' second bound", above.status());
    definition.Regions(*below, *above);
  }
  Formula formula = definition.Finish(output);
  UELU_RETURN_IF_ERROR(Check(formula));
  return formula;
}

}  // namespace uelu::formula
