// Recursive descent over this grammar, into the Expr that a plugin would have built:
//
//   comparison = sum [("<" | "<=" | ">" | ">=" | "==" | "!=") sum]
//   sum        = product {("+" | "-") product}
//   product    = signed {("*" | "/") signed}
//   signed     = ("-" | "+") signed | atom [("^" | "**") signed]
//   atom       = number | name | name "(" comparison {"," comparison} ")" | "(" comparison ")"
#include "sdk/formula/parse.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <map>
#include <numbers>
#include <uelu/definition.hpp>
#include <uelu/scalar.hpp>

#include "sdk/base/status.hpp"
#include "sdk/base/suggest.hpp"
#include "sdk/base/unicode.hpp"
#include "sdk/formula/check.hpp"
#include "sdk/formula/operations.hpp"

namespace uelu::formula {
namespace {

constexpr std::size_t kMaxLength = 4096;
constexpr int kMaxDepth = 64;

using Names = std::map<std::string, Expr, std::less<>>;

// Arithmetic on numbers alone is done at once, as a plugin's compiler does it. Only correctly
// rounded operations qualify, so that the hash is the same on every machine.
Expr Fold(std::uint32_t op, std::vector<Expr> operands) {
  const auto is_number = [](const Expr& e) { return e.node().op == UELU_OP_CONSTANT; };
  const bool exact = (op >= UELU_OP_ADD && op <= UELU_OP_NEGATE) || op == UELU_OP_SQRT;
  if (!exact || !std::ranges::all_of(operands, is_number)) {
    return Expr::Apply(op, std::move(operands));
  }
  return Apply(op, operands.front().node().constant, operands.back().node().constant, 0);
}

class Parser {
 public:
  Parser(std::string_view text, const Names& names) : text_(text), names_(names) {}

  absl::StatusOr<Expr> Whole() {
    UELU_ASSIGN_OR_RETURN(Expr whole, Comparison());
    if (Next() != text_.size()) return Unexpected("an operator such as \"*\", or the end");
    return whole;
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
    const std::size_t start = at_;
    while (at_ < text_.size() && (absl::ascii_isalnum(text_[at_]) || text_[at_] == '_')) ++at_;
    const std::string_view name = text_.substr(start, at_ - start);
    if (Take("(")) return Call(name, start);
    if (const auto found = names_.find(name); found != names_.end()) return found->second;
    std::vector<std::string> known;
    for (const auto& entry : names_) known.push_back(entry.first);
    return Error(start, absl::StrCat("\"", name, "\" is neither z nor a declared parameter",
                                     Suggestion(name, known)));
  }

  absl::StatusOr<Expr> Call(std::string_view name, std::size_t start) {
    UELU_ASSIGN_OR_RETURN(const Operation function, Function(name, start));
    std::vector<Expr> arguments;
    do {
      UELU_ASSIGN_OR_RETURN(const Expr argument, Comparison());
      arguments.push_back(argument);
    } while (Take(","));
    if (!Take(")")) return Unexpected("an operator, \",\" or \")\"");
    if (arguments.size() == function.arity) return Fold(function.op, std::move(arguments));
    return Error(start, absl::StrCat(name, " takes ", function.arity,
                                     function.arity == 1 ? " argument" : " arguments", ", not ",
                                     arguments.size()));
  }

  absl::StatusOr<Operation> Function(std::string_view name, std::size_t start) const {
    std::vector<std::string> known;
    for (const Operation& operation : Operations()) {
      if (operation.precedence != Precedence::kCall) continue;
      if (operation.spelling == name) return operation;
      known.emplace_back(operation.spelling);
    }
    return Error(start, absl::StrCat("\"", name, "\" is not a function",
                                     names_.contains(name) ? "; write \"*\" to multiply"
                                                           : Suggestion(name, known)));
  }

  // Skips white space, and returns where the next token starts.
  std::size_t Next() {
    while (at_ < text_.size() && absl::ascii_isspace(text_[at_])) ++at_;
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
      found = code > ' ' && code <= '~' ? absl::StrCat("found \"", text_.substr(at_, 1), "\"")
                                        : absl::StrCat("found the character U+",
                                                       absl::AsciiStrToUpper(absl::StrCat(absl::Hex(
                                                           std::uint32_t{code}, absl::kZeroPad4))),
                                                       " (formulas are plain ASCII)");
    }
    return Error(at_, absl::StrCat("expected ", expected, ", but ", found));
  }

  // All that precedes an error is ASCII, so bytes are columns.
  absl::Status Error(std::size_t position, std::string_view cause) const {
    const std::string_view before = text_.substr(0, position);
    const std::size_t line_start = before.rfind('\n') + 1;
    std::string line(text_.substr(line_start, text_.find('\n', position) - line_start));
    std::ranges::replace_if(line, absl::ascii_iscntrl, ' ');
    const std::string line_number =
        line_start == 0 ? "" : absl::StrCat("line ", std::ranges::count(before, '\n') + 1, ", ");
    const std::size_t indent = position - line_start;
    return absl::InvalidArgumentError(absl::StrCat(line_number, "column ", indent + 1, ": ", cause,
                                                   "\n  ", line, "\n  ", std::string(indent, ' '),
                                                   "^"));
  }

  std::string_view text_;
  const Names& names_;
  std::size_t at_ = 0;
  int depth_ = 0;
};

absl::StatusOr<Expr> ParseText(std::string_view text, const Names& names) {
  if (text.size() <= kMaxLength) return Parser(text, names).Whole();
  return absl::InvalidArgumentError(
      absl::StrCat("the formula is ", text.size(), " bytes long; the limit is ", kMaxLength));
}

}  // namespace

absl::StatusOr<Formula> Parse(const Source& source) {
  Definition definition;
  Names names{{"z", Definition::Input()}, {"pi", std::numbers::pi}};
  for (const Parameter& parameter : source.parameters) {
    names.insert_or_assign(parameter.name, definition.Declare(parameter));
  }
  // A bad parameter would otherwise show up as a puzzling syntax error.
  UELU_RETURN_IF_ERROR(Check(definition.Finish(0)));

  UELU_ASSIGN_OR_RETURN(const Expr output, ParseText(source.expression, names));
  if (source.regions) {
    const absl::StatusOr<Expr> below = ParseText(source.regions->first, names);
    if (!below.ok()) return At("the regions' first bound", below.status());
    const absl::StatusOr<Expr> above = ParseText(source.regions->second, names);
    if (!above.ok()) return At("the regions' second bound", above.status());
    definition.Regions(*below, *above);
  }
  Formula formula = definition.Finish(output);
  UELU_RETURN_IF_ERROR(Check(formula));
  return formula;
}

}  // namespace uelu::formula
