#include "sdk/formula/text/latex_source.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/strings/substitute.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <map>
#include <vector>

#include "sdk/base/numbers.hpp"
#include "sdk/base/status.hpp"
#include "sdk/formula/graph/operations.hpp"
#include "sdk/formula/text/notation.hpp"

namespace uelu::formula {
namespace {

// alpha_p and a1 get subscripts.
std::string LatexName(std::string_view name) {
  const auto word = [](std::string_view part) {
    if (IsGreekLetter(part)) return absl::StrCat("\\", part);
    const std::string text = absl::StrReplaceAll(part, {{"_", "\\_"}});
    return part.size() == 1 ? text : absl::StrCat("\\mathrm{", text, "}");
  };
  const std::size_t cut = name.find_first_of("_0123456789");
  if (cut == std::string_view::npos || (cut != 1 && !IsGreekLetter(name.substr(0, cut))))
    return word(name);
  return absl::StrCat(word(name.substr(0, cut)), "_{",
                      word(name.substr(name[cut] == '_' ? cut + 1 : cut)), "}");
}

std::string LatexWithin(const Phrase& phrase, Precedence least = Precedence::kProduct) {
  return phrase.Within(least, "\\left(", "\\right)");
}

// A comparison whose value is used as a number goes in Iverson brackets.
std::string AsNumber(const Phrase& phrase) {
  return phrase.Within(Precedence::kSum, "\\left[", "\\right]");
}

Phrase LatexNumber(double value) {
  const std::pair<std::string, std::string> parts = absl::StrSplit(FormatNumber(value), 'e');
  if (parts.second.empty())
    return {parts.first, std::signbit(value) ? Precedence::kSum : Precedence::kLeaf};
  const std::string power = absl::StrCat("10^{", std::stoi(parts.second), "}");
  if (parts.first == "1") return {power, Precedence::kCall};
  return {parts.first + " \\times " + power,
          std::signbit(value) ? Precedence::kSum : Precedence::kProduct};
}

// $0, $1 and $2 are the operands. Other functions go by their names.
std::string LatexPattern(const Operation& operation) {
  static const std::map<std::uint32_t, std::string> kPatterns = {
      {UELU_OP_DIVIDE, R"(\frac{$0}{$1})"},
      {UELU_OP_LESS, "$0 < $1"},
      {UELU_OP_LESS_EQUAL, R"($0 \le $1)"},
      {UELU_OP_EQUAL, "$0 = $1"},
      {UELU_OP_NOT_EQUAL, R"($0 \ne $1)"},
      {UELU_OP_WHERE, R"(\begin{cases} $1 & \text{if } $0 \\ $2 & \text{otherwise} \end{cases})"},
      {UELU_OP_ABS, R"(\left|$0\right|)"},
      {UELU_OP_SQRT, R"(\sqrt{$0})"},
      {UELU_OP_EXPM1, R"(\left(\exp\left($0\right) - 1\right))"},
      {UELU_OP_LOG1P, R"(\log\left(1 + $0\right))"},
      {UELU_OP_NORMAL_CDF, R"(\Phi\left($0\right))"},
      {UELU_OP_SIGMOID, R"(\sigma\left($0\right))"},
      {UELU_OP_STOP_GRADIENT, R"(\operatorname{sg}\left($0\right))"}};
  if (kPatterns.contains(operation.op)) return kPatterns.at(operation.op);
  return absl::StrCat("\\operatorname{", operation.spelling, "}\\left(",
                      std::string_view("$0, $1, $2").substr(0, 4 * operation.arity - 2),
                      "\\right)");
}

// Whether an exponent after the operation's pattern would seem to belong to only a part of it.
bool NeedsBracketsAsBase(std::uint32_t op) {
  return op == UELU_OP_DIVIDE || op == UELU_OP_WHERE || op == UELU_OP_SQRT || op == UELU_OP_LOG ||
         op == UELU_OP_LOG1P;
}

Phrase LatexPower(const Phrase& base, const Phrase& exponent) {
  return {absl::StrCat(LatexWithin(base, Precedence::kLeaf), "^{", exponent.text, "}"),
          Precedence::kCall};
}

struct LatexFactor {
  Phrase base;
  double power = 1;
  bool is_number = false;
};

using LatexFactors = std::vector<LatexFactor>;

// The factors of a product or a whole power, with those that repeat gathered into powers. Empty for
// any other node. Numbers are not gathered, since 2^2 z is no clearer than 2 * 2 z.
LatexFactors FactorsOf(const UeluNode& node, const Formula& formula,
                       const std::vector<Phrase>& phrases,
                       const std::vector<LatexFactors>& earlier) {
  const auto whole = [&](std::uint32_t id) {
    const bool is_comparison = phrases[id].precedence == Precedence::kComparison;
    return LatexFactor{is_comparison ? Phrase{AsNumber(phrases[id])} : phrases[id], 1,
                       formula.nodes[id].op == UELU_OP_CONSTANT};
  };
  if (node.op == UELU_OP_POW) {
    const UeluNode& exponent = formula.nodes[node.operands[1]];
    const double power = exponent.op == UELU_OP_CONSTANT ? exponent.constant : 0;
    if (power < 2 || power != std::floor(power)) return {};
    LatexFactor factor = whole(node.operands[0]);
    factor.power = power;
    return {factor};
  }
  if (node.op != UELU_OP_MULTIPLY) return {};
  LatexFactors factors;
  for (const std::uint32_t id : OperandsOf(node)) {
    for (const LatexFactor& factor : earlier[id].empty() ? LatexFactors{whole(id)} : earlier[id]) {
      const auto same = std::ranges::find_if(factors, [&](const LatexFactor& other) {
        return !factor.is_number && other.base.text == factor.base.text;
      });
      if (same == factors.end()) {
        factors.push_back(factor);
      } else {
        same->power += factor.power;
      }
    }
  }
  return factors;
}

Phrase LatexProduct(const LatexFactors& factors) {
  std::string text;
  for (const LatexFactor& factor : factors) {
    const std::string next = factor.power == 1
                                 ? LatexWithin(factor.base)
                                 : LatexPower(factor.base, LatexNumber(factor.power)).text;
    if (!text.empty()) text += std::isdigit(next[0]) != 0 ? " \\cdot " : " \\, ";
    text += next;
  }
  return {text, Precedence::kProduct};
}

// Any node that has no factors.
Phrase LatexOf(const UeluNode& node, const Formula& formula, const std::vector<Phrase>& earlier) {
  if (node.op == UELU_OP_INPUT) return {node.operands[0] == UELU_INPUT_Z ? "z" : "u"};
  if (node.op == UELU_OP_PARAMETER) return {LatexName(formula.parameters[node.operands[0]].name)};
  if (node.op == UELU_OP_CONSTANT) return LatexNumber(node.constant);

  std::array<Phrase, 3> operands;
  for (std::size_t i = 0; i < OperandsOf(node).size(); ++i) {
    Phrase& operand = operands.at(i) = earlier[node.operands[i]];
    const bool is_comparison = operand.precedence == Precedence::kComparison;
    if (node.op == UELU_OP_WHERE && i == 0) {
      if (!is_comparison) operand.text += " \\ne 0";
    } else if (is_comparison) {
      operand = {AsNumber(operand)};
    }
  }
  const auto& [a, b, c] = operands;
  switch (node.op) {
    case UELU_OP_ADD:
      return {a.text + " + " + (b.text.starts_with('-') ? LatexWithin(b) : b.text),
              Precedence::kSum};
    case UELU_OP_SUBTRACT:
      return {a.text + " - " + LatexWithin(b), Precedence::kSum};
    case UELU_OP_NEGATE:
      return {"-" + LatexWithin(a), Precedence::kSum};
    case UELU_OP_POW:
      return LatexPower(a, b);
    default:
      return {absl::Substitute(LatexPattern(*FindOperation(node.op)), a.text, b.text, c.text),
              IsComparison(node)             ? Precedence::kComparison
              : NeedsBracketsAsBase(node.op) ? Precedence::kCall
                                             : Precedence::kLeaf};
  }
}

}  // namespace

absl::StatusOr<std::string> LatexSource(const Formula& formula) {
  constexpr std::size_t kLongestLatex = 20'000;
  std::vector<Phrase> parts;
  std::vector<LatexFactors> factors;
  for (const UeluNode& node : formula.nodes) {
    factors.push_back(FactorsOf(node, formula, parts, factors));
    parts.push_back(factors.back().empty() ? LatexOf(node, formula, parts)
                                           : LatexProduct(factors.back()));
    if (parts.back().text.size() > kLongestLatex)
      return Invalid("written out, the formula is longer than the limit of ", kLongestLatex,
                     " characters");
  }
  return (IsGated(formula) ? "f(z, u) = " : "f(z) = ") + AsNumber(parts[formula.output]);
}

}  // namespace uelu::formula
