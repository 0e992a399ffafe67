// Recursive descent over this grammar, into the Expr that a plugin would have built:
//
//   formula     = {name "=" choice end} ([name "=" | "return"] choice) [end]
//   end         = ";" | line break
//   choice      = disjunction ["if" disjunction "else" choice]
//   disjunction = conjunction {"or" conjunction}
//   conjunction = negation {"and" negation}
//   negation    = "not" negation | comparison
//   comparison  = either [("<" | "<=" | ">" | ">=" | "==" | "!=") either]
//   either      = both {"|" both}
//   both        = sum {"&" sum}
//   sum         = product {("+" | "-") product}
//   product     = signed {("*" | "/") signed}
//   signed      = ("-" | "+" | "~") signed | atom {"." name arguments} [("^" | "**") signed]
//   atom        = number | [module "."] name [arguments] | "(" choice ")"
//   arguments   = "(" [argument {"," argument}] ")"
//   argument    = [name "="] (choice | string | type | "True" | "False" | "None")
//
// The precedence is Python's, so that pasted code keeps its meaning.
#include "sdk/formula/text/parse.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <map>
#include <numbers>
#include <uelu/definition.hpp>

#include "sdk/base/status.hpp"
#include "sdk/base/suggest.hpp"
#include "sdk/formula/graph/check.hpp"
#include "sdk/formula/text/calls.hpp"
#include "sdk/formula/text/conditions.hpp"
#include "sdk/formula/text/libraries.hpp"
#include "sdk/formula/text/notation.hpp"
#include "sdk/formula/text/scanner.hpp"

namespace uelu::formula {
namespace {

constexpr std::size_t kMaxLength = 4096;

class Parser {
 public:
  Parser(std::string_view text, Scope& scope) : in_(text), scope_(scope) {}

  absl::StatusOr<Expr> ParseAll() {
    while (true) {
      const std::string_view step = in_.TakeAssignment();
      if (step.empty() && !IsVariable("return") && in_.PeekName() == "return") in_.TakeName();
      UELU_ASSIGN_OR_RETURN(Expr value, Choice());
      const bool ended = in_.StartsLine() || in_.Peek() == ';';
      in_.Take(";");
      if (in_.AtEnd()) return value;
      if (step.empty() || !ended) return in_.Unexpected("an operator such as \"*\", or the end");
      steps_.insert_or_assign(std::string(step), value);
    }
  }

 private:
  using Rule = absl::StatusOr<Expr> (Parser::*)();

  absl::StatusOr<Expr> Choice() {
    UELU_ASSIGN_OR_RETURN(Expr value, Disjunction());
    if (in_.Peek() == '?') return in_.Error(in_.Next(), "for c ? a : b, write a if c else b");
    if (!TakeOperator("if")) return value;
    UELU_ASSIGN_OR_RETURN(const Expr condition, Disjunction());
    if (!TakeOperator("else")) return in_.Unexpected("\"else\", as in a if c else b");
    UELU_ASSIGN_OR_RETURN(const Expr otherwise, Nested(&Parser::Choice));
    return where(condition, value, otherwise);
  }

  absl::StatusOr<Expr> Disjunction() { return Connected("or", &Parser::Conjunction); }
  absl::StatusOr<Expr> Conjunction() { return Connected("and", &Parser::Negation); }
  absl::StatusOr<Expr> Either() { return Connected("|", &Parser::Both); }
  absl::StatusOr<Expr> Both() { return Connected("&", &Parser::Sum); }

  absl::StatusOr<Expr> Connected(std::string_view symbol, Rule operand) {
    absl::StatusOr<Expr> left = (this->*operand)();
    for (std::size_t at = in_.Next(); left.ok() && TakeOperator(symbol); at = in_.Next()) {
      if (in_.Take("&") || (symbol == "|" && in_.Take("|")))
        return in_.Error(at, "for && and ||, write \"and\" and \"or\"");
      UELU_ASSIGN_OR_RETURN(const Expr right, (this->*operand)());
      left = Located(at, Connect(symbol, {*left, right}));
    }
    return left;
  }

  absl::StatusOr<Expr> Negation() {
    const std::size_t at = in_.Next();
    if (!TakeOperator("not")) return Comparison();
    UELU_ASSIGN_OR_RETURN(const Expr operand, Nested(&Parser::Negation));
    return Located(at, Connect("not", {operand}));
  }

  absl::StatusOr<Expr> Comparison() {
    UELU_ASSIGN_OR_RETURN(Expr left, Either());
    for (const std::string_view symbol : {"<=", ">=", "==", "!=", "<", ">"}) {
      if (!in_.Take(symbol)) continue;
      UELU_ASSIGN_OR_RETURN(Expr right, Either());
      if (in_.Peek() == '<' || in_.Peek() == '>') {
        return in_.Error(in_.Next(), "comparisons do not chain; write (a < z) & (z < b)");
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
    while (in_.Peek() == '+' || in_.Peek() == '-') {
      const std::uint32_t op = in_.TakeCharacter() == '+' ? UELU_OP_ADD : UELU_OP_SUBTRACT;
      UELU_ASSIGN_OR_RETURN(const Expr term, Product());
      sum = Fold(op, {sum, term});
    }
    return sum;
  }

  absl::StatusOr<Expr> Product() {
    UELU_ASSIGN_OR_RETURN(Expr product, Nested(&Parser::Signed));
    while (in_.Peek() == '*' || in_.Peek() == '/') {
      const std::uint32_t op = in_.TakeCharacter() == '*' ? UELU_OP_MULTIPLY : UELU_OP_DIVIDE;
      UELU_ASSIGN_OR_RETURN(const Expr factor, Nested(&Parser::Signed));
      product = Fold(op, {product, factor});
    }
    return product;
  }

  // Every recursion passes through here.
  absl::StatusOr<Expr> Nested(Rule rule) {
    if (++depth_ > kMaxTextDepth) {
      return in_.Error(in_.Next(),
                       absl::StrCat("the formula nests more than ", kMaxTextDepth, " deep"));
    }
    absl::StatusOr<Expr> nested = (this->*rule)();
    --depth_;
    return nested;
  }

  absl::StatusOr<Expr> Signed() {
    if (in_.Take("+")) return Nested(&Parser::Signed);
    if (in_.Take("-")) {
      UELU_ASSIGN_OR_RETURN(const Expr operand, Nested(&Parser::Signed));
      return Fold(UELU_OP_NEGATE, {operand});
    }
    if (const std::size_t at = in_.Next(); in_.Take("~")) {
      UELU_ASSIGN_OR_RETURN(const Expr operand, Nested(&Parser::Signed));
      return Located(at, Connect("~", {operand}));
    }
    UELU_ASSIGN_OR_RETURN(Expr base, Atom());
    while (in_.Take(".")) {
      const std::size_t start = in_.Next();
      std::string method(in_.TakeName());
      if (method.empty() || !in_.Take("("))
        return in_.Error(start, "expected a method, as in z.exp()");
      if (method == "astype") method = "jnp.astype";
      UELU_ASSIGN_OR_RETURN(base, Arguments({method, true, {base}}, start));
    }
    if (!in_.Take("^") && !in_.Take("**")) return base;
    UELU_ASSIGN_OR_RETURN(const Expr exponent, Nested(&Parser::Signed));
    return pow(base, exponent);
  }

  absl::StatusOr<Expr> Atom() {
    if (absl::ascii_isdigit(in_.Peek()) || in_.Peek() == '.') return in_.TakeNumber();
    if (absl::ascii_isalpha(in_.Peek()) || in_.Peek() == '_') return Named();
    if (in_.Peek() == '|') return in_.Error(in_.Next(), "an absolute value is written abs(z)");
    if (!in_.Take("(")) return in_.Unexpected("a number, a name or \"(\"");
    UELU_ASSIGN_OR_RETURN(Expr inner, Choice());
    if (!in_.Take(")")) return in_.Unexpected("an operator or \")\"");
    return inner;
  }

  absl::StatusOr<Expr> Named() {
    const bool pasted = !IsVariable(in_.PeekName()) && TakePyTorchModule(in_);
    if (!IsVariable(in_.PeekName())) in_.Take("self.");
    const std::size_t start = in_.Next();
    const bool is_listed =
        !pasted && !IsVariable(in_.PeekName()) && IsJaxOrTensorFlow(Scanner(in_).TakeDottedName());
    const std::string name = is_listed ? in_.TakeDottedName() : std::string(in_.TakeName());
    // A bracket at the start of a line is not a call of the variable that ended the line before.
    if (in_.Peek() == '(' && !(in_.StartsLine() && IsVariable(name))) {
      in_.Take("(");
      absl::StatusOr<Expr> result = Arguments({name, pasted}, start);
      if (!IsVariable(name) || !absl::StrContains(result.status().message(), "not a function"))
        return result;
      return in_.Error(start,
                       absl::StrCat("\"", name, "\" is not a function; write \"*\" to multiply"));
    }
    const std::string_view last = LastPart(name);
    if ((pasted || is_listed) && (last == "pi" || last == "e"))
      return last == "e" ? std::numbers::e : std::numbers::pi;
    if (is_listed) return in_.Error(start, absl::StrCat(name, " is neither a call, pi nor e"));
    return Variable(name, start);
  }

  static std::string_view LastPart(std::string_view name) {
    return name.substr(name.rfind('.') + 1);
  }

  bool IsVariable(std::string_view name) const {
    return steps_.contains(name) || scope_.HasVariable(name);
  }

  absl::StatusOr<Expr> Variable(const std::string& name, std::size_t start) {
    for (const auto* names : {&steps_, &scope_.parameters}) {
      if (names->contains(name)) return names->at(name);
    }
    if (name == "pi") return std::numbers::pi;
    if (name == "u") return u_;
    if (!IsInputName(name)) return in_.Error(start, WhyNoVariable(name));
    if (input_name_.empty()) input_name_ = name;
    if (input_name_ == name) return z_;
    return in_.Error(
        start, absl::StrCat(input_name_, " and ", name,
                            " are two names for one input; keep one, and call a second input u"));
  }

  std::string WhyNoVariable(const std::string& name) {
    if (name == "e") return "\"e\" is not declared; for Euler's number write exp(z) or math.e";
    if (name == "if") return "a formula has no if statement; write a if c else b";
    const std::string unknown =
        absl::StrCat("\"", name, "\" is neither z, u, a step nor a declared parameter");
    if (in_.Peek() == '.')
      return unknown + ", nor a library: torch, F, np, math, jax, jnp, lax or tf";
    if (scope_.HasFunction(name) && (in_.Take("^") || in_.Take("**")))
      return absl::StrCat("a power of ", name, " goes after its argument, as in ", name, "(z)^2");
    std::vector<std::string> known = {"z", "x", "u", "pi", "input"};
    for (const auto* names : {&steps_, &scope_.parameters}) {
      for (const auto& entry : *names) known.push_back(entry.first);
    }
    const std::string hint = DidYouMean(name, known);
    if (!hint.empty() || !scope_.HasFunction(name)) return unknown + hint;
    return absl::StrCat(unknown, "; to call that function, write ", name, "(z)");
  }

  // Parses a call's arguments, whose opening bracket has been taken, and returns the call's value.
  absl::StatusOr<Expr> Arguments(Call call, std::size_t start) {
    for (bool more = in_.Peek() != ')'; more; more = in_.Take(",") && in_.Peek() != ')') {
      const std::string keyword(in_.TakeAssignment());
      const bool starts_as_number = absl::ascii_isdigit(in_.Peek()) || in_.Peek() == '-';
      UELU_ASSIGN_OR_RETURN(const Argument argument, OneArgument());
      const Expr* value = std::get_if<Expr>(&argument);
      if (starts_as_number && value != nullptr && value->node().op == UELU_OP_CONSTANT)
        call.has_bare_number = true;
      if (keyword.empty()) {
        call.arguments.push_back(argument);
      } else if (!call.keywords.emplace(keyword, argument).second) {
        return in_.Error(start, absl::StrCat(keyword, " is given twice"));
      }
    }
    if (!in_.Take(")")) return in_.Unexpected("an operator, \",\" or \")\"");
    if (!IsJaxOrTensorFlow(call.name)) return Located(start, scope_.Apply(std::move(call)));
    const absl::StatusOr<Call> ours = AsPyTorchCall(std::move(call));
    return Located(start, ours.ok() ? scope_.Apply(*ours) : ours.status());
  }

  absl::StatusOr<Argument> OneArgument() {
    if (const char quote = in_.Peek(); quote == '"' || quote == '\'') {
      in_.TakeCharacter();
      const std::string word(in_.TakeName());
      if (!in_.Take({&quote, 1})) return in_.Unexpected("a closing quote");
      return Argument(word);
    }
    if (const std::string_view word = in_.PeekName();
        (word == "True" || word == "False" || word == "None") && !IsVariable(word)) {
      return Argument(std::string(in_.TakeName()));
    }
    Scanner ahead = in_;
    const std::string name = ahead.TakeDottedName();
    if (const std::string_view type = LastPart(name);
        IsTypeName(type) && !IsVariable(type) && ahead.Peek() != '(') {
      in_ = ahead;
      return Argument(std::string(type));
    }
    UELU_ASSIGN_OR_RETURN(const Expr value, Choice());
    return Argument(value);
  }

  // A word such as "and" is an operator only if the formula has no other use for that name.
  bool TakeOperator(std::string_view symbol) {
    if (!absl::ascii_isalpha(symbol.front())) return in_.Take(symbol);
    return in_.PeekName() == symbol && !IsVariable(symbol) &&
           !scope_.HasFunction(std::string(symbol)) && Scanner(in_).TakeAssignment().empty() &&
           in_.Take(symbol);
  }

  absl::StatusOr<Expr> Located(std::size_t position, absl::StatusOr<Expr> result) const {
    if (result.ok()) return result;
    return in_.Error(position, result.status().message());
  }

  Scanner in_;
  Scope& scope_;
  std::map<std::string, Expr, std::less<>> steps_;
  Expr z_ = Definition::Input();
  Expr u_ = Definition::SecondInput();
  std::string input_name_;  // the name by which the text first read z
  int depth_ = 0;
};

// If the text is mathematics as a paper writes it, the error gives our spelling.
absl::Status WithOurSpelling(const absl::Status& error, std::string_view text,
                             const Source& source) {
  Scope scope(source);
  const std::optional<std::string> spelling = OurSpelling(text, scope);
  const std::string advice = spelling ? absl::StrCat("; try \"", *spelling, "\"") : "";
  if (const std::optional<std::size_t> latex = FindLatex(text)) {
    return Scanner(text).Error(
        *latex,
        "formulas are not LaTeX" + (spelling ? advice
                                             : "; write a * b, a / b, a^b, exp(a), sqrt(a), "
                                               "abs(a), sigmoid(a) and a if c else b"));
  }
  std::string message(error.message());
  if (!spelling || absl::StrContains(message, "did you mean") ||
      !Parser(*spelling, scope).ParseAll().ok())
    return error;
  return Invalid(message.insert(message.find('\n'), advice));
}

absl::StatusOr<Expr> ParseText(std::string_view text, const Source& source, Scope& scope) {
  if (text.size() > kMaxLength)
    return Invalid("the formula is ", text.size(), " bytes long; the limit is ", kMaxLength);
  const std::string ascii = InAscii(text);
  absl::StatusOr<Expr> value = Parser(ascii, scope).ParseAll();
  if (value.ok()) return value;
  return WithOurSpelling(value.status(), ascii, source);
}

}  // namespace

absl::StatusOr<Formula> Parse(const Source& source) {
  Scope scope(source);
  Definition& definition = scope.definition;
  // A bad parameter would otherwise show up as a puzzling syntax error.
  UELU_RETURN_IF_ERROR(Check(definition.Finish(0)));

  UELU_ASSIGN_OR_RETURN(const Expr output, ParseText(source.expression, source, scope));
  if (source.regions) {
    const absl::StatusOr<Expr> below = ParseText(source.regions->first, source, scope);
    if (!below.ok()) return At("the regions' first bound", below.status());
    const absl::StatusOr<Expr> above = ParseText(source.regions->second, source, scope);
    if (!above.ok()) return At("the regions' second bound", above.status());
    definition.Regions(*below, *above);
  }
  Formula formula = definition.Finish(output);
  UELU_RETURN_IF_ERROR(Check(formula));
  return formula;
}

}  // namespace uelu::formula
