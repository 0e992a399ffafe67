#include "sdk/formula/graph/rewriter.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>
#include <tuple>
#include <uelu/scalar.hpp>

#include "sdk/base/numbers.hpp"
#include "sdk/formula/graph/operations.hpp"

namespace uelu::formula {
namespace {

// The decimal of up to 9 digits that equals `x` apart from rounding error, if there is one. So 0.1
// * 3 gives 0.3.
std::optional<double> ShortDecimal(double x) {
  if (std::abs(x) < 1e9 && x == std::floor(x)) return x + 0.0;
  const double decimal = RoundToDigits(x, 9);
  return std::abs(decimal - x) <= 1e-13 * std::abs(x) ? std::optional(decimal) : std::nullopt;
}

double Tidied(double x) { return ShortDecimal(x).value_or(x); }

// a + b, or exactly 0 if the two cancel apart from rounding error.
double TidiedSum(double a, double b) {
  return std::abs(a + b) < 1e-15 * std::abs(a) ? 0 : Tidied(a + b);
}

bool IsOddFunction(std::uint32_t op) {
  return op == UELU_OP_TANH || op == UELU_OP_ERF || op == UELU_OP_SIN || op == UELU_OP_ATAN;
}

std::uint32_t InverseFunction(std::uint32_t op) {
  for (const auto& [f, g] : {std::pair(UELU_OP_EXP, UELU_OP_LOG), {UELU_OP_EXPM1, UELU_OP_LOG1P}}) {
    if (op == f || op == g) return op == f ? g : f;
  }
  return 0;
}

}  // namespace

NodeId Rewriter::Keep(const UeluNode& node) {
  const NodeId id = graph_.Intern(node);
  if (id < ranks_.size()) return id;
  const bool is_input = node.op == UELU_OP_INPUT;
  Rank rank{.input = is_input ? 1 + node.operands[0] : 0,
            .op = node.op,
            .digest = std::bit_cast<std::uint64_t>(node.constant) + node.op};
  if (OperandsOf(node).empty()) rank.digest += node.operands[0];
  if (node.op == UELU_OP_PARAMETER) rank.parameter = 1 + node.operands[0];
  for (const NodeId operand : OperandsOf(node)) {
    rank.parameter = std::max(rank.parameter, ranks_[operand].parameter);
    rank.input = std::max(rank.input, ranks_[operand].input);
    rank.length += ranks_[operand].length;
    rank.digest = std::rotl(rank.digest, 23) * 0x9E3779B97F4A7C15 + ranks_[operand].digest;
  }
  ranks_.push_back(rank);
  stops_.push_back(node.op == UELU_OP_STOP_GRADIENT ||
                   std::ranges::any_of(OperandsOf(node), [this](NodeId i) { return stops_[i]; }));
  ranges_.push_back(RangeOf(node, ranges_));
  return id;
}

NodeId Rewriter::Apply(std::uint32_t op, NodeId a, NodeId b, NodeId c) {
  const UeluNode node{op, {a, b, c}, 0};
  const auto is_number = [this](NodeId id) { return IsNumber(id); };
  if (op != UELU_OP_SUM && std::ranges::all_of(OperandsOf(node), is_number))
    return Number(Tidied(formula::Apply(op, NumberAt(a), NumberAt(b), NumberAt(c))));
  // clang-format off
  switch (op) {
    case UELU_OP_ADD: return Sum(a, 1, b);
    case UELU_OP_SUBTRACT: return Sum(a, -1, b);
    case UELU_OP_NEGATE: return Times(-1, a);
    case UELU_OP_MULTIPLY: return Product(a, b);
    case UELU_OP_DIVIDE: return Quotient(a, b);
    case UELU_OP_POW: return Power(a, b);
    case UELU_OP_MIN: case UELU_OP_MAX: return Extreme(op, a, b);
    case UELU_OP_CLAMP: return Clamp(a, b, c);
    case UELU_OP_WHERE: return Where(a, b, c);
    case UELU_OP_ABS: return Abs(a);
    default: return IsComparison(node) ? Compare(op, a, b) : Call(op, a);
  }
  // clang-format on
}

NodeId Rewriter::Unscaled(NodeId id) {
  if (IsNumber(id)) return id;
  std::vector<Scaled> terms = TermsOf(Split(id).rest, 1);
  const double common = terms.front().factor;
  const auto shares_it = [&](const Scaled& term) {
    return term.rest == one_ || std::abs(term.factor) == std::abs(common);
  };
  if (!std::ranges::all_of(terms, shares_it)) return Split(id).rest;
  const bool subtracts = std::ranges::all_of(terms, [](Scaled term) { return term.factor < 0; });
  for (Scaled& term : terms)
    term.factor = Tidied(term.factor / (subtracts ? common : std::abs(common)));
  return Chain(std::move(terms));
}

NodeId Rewriter::Keep(std::uint32_t op, NodeId a, NodeId b, NodeId c) {
  return Keep({op, {a, b, c}, 0});
}

Rewriter::Scaled Rewriter::Split(NodeId id) const {
  const UeluNode node = graph_[id];
  const auto [a, b, c] = node.operands;
  if (IsNumber(id)) return {node.constant, one_};
  if (node.op == UELU_OP_NEGATE) return {-1, a};
  if (node.op == UELU_OP_MULTIPLY && IsNumber(a)) return {NumberAt(a), b};
  if (node.op == UELU_OP_DIVIDE && IsNumber(b) && NumberAt(b) != 0) return {1 / NumberAt(b), a};
  return {1, id};
}

NodeId Rewriter::Times(double factor, NodeId id) {
  const Scaled inner = Split(id);
  factor = Tidied(factor * inner.factor);
  const UeluNode rest = graph_[inner.rest];
  if (factor == 0 || inner.rest == one_) return Number(factor);
  if (factor == 1) return inner.rest;
  if (rest.op == UELU_OP_DIVIDE && IsNumber(rest.operands[0]))
    return Quotient(Times(factor, rest.operands[0]), rest.operands[1]);
  if (factor == -1 && rest.op == UELU_OP_SUBTRACT) return Chain(TermsOf(inner.rest, -1));
  if (factor == -1) return Keep(UELU_OP_NEGATE, inner.rest);
  const std::optional<double> divisor = ShortDecimal(1 / factor);
  if (divisor && FormatNumber(*divisor).size() + 4 < FormatNumber(factor).size())
    return Keep(UELU_OP_DIVIDE, inner.rest, Number(*divisor));
  return Keep(UELU_OP_MULTIPLY, Number(factor), inner.rest);
}

std::vector<Rewriter::Scaled> Rewriter::TermsOf(NodeId id, double sign) const {
  const UeluNode node = graph_[id];
  if (node.op == UELU_OP_NEGATE) return TermsOf(node.operands[0], -sign);
  if (node.op != UELU_OP_ADD && node.op != UELU_OP_SUBTRACT)
    return {{sign * Split(id).factor, Split(id).rest}};
  std::vector<Scaled> terms = TermsOf(node.operands[0], sign);
  std::ranges::copy(TermsOf(node.operands[1], node.op == UELU_OP_ADD ? sign : -sign),
                    std::back_inserter(terms));
  return terms;
}

NodeId Rewriter::Sum(NodeId a, double sign, NodeId b) {
  std::vector<Scaled> terms = TermsOf(a, 1);
  for (const Scaled& term : TermsOf(b, sign)) {
    const auto like = std::ranges::find(terms, term.rest, &Scaled::rest);
    if (like == terms.end()) {
      terms.push_back(term);
    } else {
      like->factor = TidiedSum(like->factor, term.factor);
    }
  }
  return Chain(std::move(terms));
}

NodeId Rewriter::Chain(std::vector<Scaled> terms) {
  std::erase_if(terms, [](const Scaled& term) { return term.factor == 0; });
  if (terms.empty()) return Number(0);
  std::ranges::sort(terms, {}, [this](const Scaled& term) {
    return std::tuple(term.factor < 0, term.rest == one_, !graph_.DependsOnRow(term.rest),
                      std::abs(term.factor) != 1, ranks_[term.rest]);
  });
  // A leading minus sign costs an operation, unless it is part of a number. So the sum starts with
  // a term that needs none, if there is one.
  const auto leader = std::ranges::find_if(
      terms, [this](const Scaled& term) { return term.factor != -1 || term.rest == one_; });
  if (leader != terms.end()) std::rotate(terms.begin(), leader, leader + 1);
  NodeId sum = Times(terms.front().factor, terms.front().rest);
  for (const Scaled& term : std::span(terms).subspan(1)) {
    sum = Keep(term.factor > 0 ? UELU_OP_ADD : UELU_OP_SUBTRACT, sum,
               Times(std::abs(term.factor), term.rest));
  }
  return sum;
}

std::pair<NodeId, double> Rewriter::AsPower(NodeId id) const {
  const UeluNode node = graph_[id];
  const double exponent = NumberAt(node.operands[1]);
  if (node.op != UELU_OP_POW || exponent < 1 || exponent != std::floor(exponent)) return {id, 1};
  return {node.operands[0], exponent};
}

NodeId Rewriter::Product(NodeId a, NodeId b) {
  auto [j, x] = Split(a);
  auto [k, y] = Split(b);
  if (x == one_ || y == one_) return Times(j * k, x == one_ ? y : x);
  if (ranks_[y] < ranks_[x]) std::swap(x, y);
  for (const auto& [fraction, other] : {std::pair(graph_[x], y), {graph_[y], x}}) {
    if (fraction.op == UELU_OP_DIVIDE && IsNumber(fraction.operands[0])) {
      return Times(j * k * NumberAt(fraction.operands[0]), Quotient(other, fraction.operands[1]));
    }
  }
  const auto [base, m] = AsPower(x);
  const auto [other_base, n] = AsPower(y);
  return Times(j * k,
               base == other_base ? Power(base, Number(m + n)) : Keep(UELU_OP_MULTIPLY, x, y));
}

NodeId Rewriter::Quotient(NodeId a, NodeId b) {
  const auto [j, x] = Split(a);
  const auto [k, y] = Split(b);
  if (k == 0) return Keep(UELU_OP_DIVIDE, a, b);
  if (j == 0 || y == one_) return Times(j / k, x);
  if (x == one_) return Keep(UELU_OP_DIVIDE, Number(Tidied(j / k)), y);
  if (!ranges_[y].Contains(0)) {
    const UeluNode above = graph_[x];
    if (x == y) return Number(Tidied(j / k));
    for (const int side : {0, 1}) {
      if (above.op == UELU_OP_MULTIPLY && above.operands[side] == y)
        return Times(j / k, above.operands[1 - side]);
    }
  }
  return Times(j / k, Keep(UELU_OP_DIVIDE, x, y));
}

NodeId Rewriter::Power(NodeId base, NodeId exponent) {
  if (!IsNumber(exponent)) return Keep(UELU_OP_POW, base, exponent);
  const double n = NumberAt(exponent);
  if (n == 0 || n == 1) return n == 0 ? one_ : base;
  if (n != std::floor(n))
    return n == 0.5 ? Call(UELU_OP_SQRT, base) : Keep(UELU_OP_POW, base, exponent);
  const auto [factor, x] = Split(base);
  if (factor != 1) return Times(std::pow(factor, n), Power(x, exponent));
  const UeluNode inner = graph_[x];
  if (inner.op == UELU_OP_ABS && std::fmod(n, 2) == 0) return Power(inner.operands[0], exponent);
  if (inner.op == UELU_OP_SQRT && n == 2 && ranges_[inner.operands[0]].low >= 0)
    return inner.operands[0];
  const auto [root, m] = AsPower(x);
  return Keep(UELU_OP_POW, root, Number(m * n));
}

NodeId Rewriter::Extreme(std::uint32_t op, NodeId a, NodeId b) {
  if (IsAtMost(a, b)) return op == UELU_OP_MAX ? b : a;
  if (IsAtMost(b, a)) return op == UELU_OP_MAX ? a : b;
  if (stops_[a] || stops_[b]) return Keep(op, a, b);
  if (IsNumber(a)) std::swap(a, b);
  for (const auto& [outer, other] : {std::pair(a, b), {b, a}}) {
    const UeluNode inner = graph_[outer];
    if (inner.op != op) continue;
    if (inner.operands[0] == other || inner.operands[1] == other) return outer;
    if (IsAtMost(inner.operands[1], other) && op == UELU_OP_MAX && IsNumber(other))
      return Extreme(op, inner.operands[0], other);
    if (IsAtMost(other, inner.operands[1]) && op == UELU_OP_MIN && IsNumber(other))
      return Extreme(op, inner.operands[0], other);
  }
  // max(2 * x, 0) is 2 * max(x, 0), whose factor can join others.
  if (const auto [factor, x] = Split(a); graph_.Is(b, 0) && factor > 0 && factor != 1)
    return Times(factor, Extreme(op, x, b));
  return Keep(op, a, b);
}

NodeId Rewriter::Clamp(NodeId a, NodeId low, NodeId high) {
  if (!IsNumber(low) || !IsNumber(high) || stops_[a]) return Keep(UELU_OP_CLAMP, a, low, high);
  if (IsAtMost(high, low)) return high;
  if (IsAtMost(low, a)) return Extreme(UELU_OP_MIN, a, high);
  return IsAtMost(a, high) ? Extreme(UELU_OP_MAX, a, low) : Keep(UELU_OP_CLAMP, a, low, high);
}

NodeId Rewriter::Where(NodeId condition, NodeId then, NodeId otherwise) {
  if (graph_.Is(condition, 0)) return otherwise;
  if (then == otherwise || !ranges_[condition].Contains(0)) return then;
  return Keep(UELU_OP_WHERE, condition, then, otherwise);
}

NodeId Rewriter::Compare(std::uint32_t op, NodeId a, NodeId b) {
  if (a == b) return Number(formula::Apply(op, 0, 0, 0));
  if (ranges_[a].high < ranges_[b].low) return Number(formula::Apply(op, 0, 1, 0));
  if (ranges_[b].high < ranges_[a].low) return Number(formula::Apply(op, 1, 0, 0));
  return Keep(op, a, b);
}

NodeId Rewriter::Abs(NodeId a) {
  const auto [factor, x] = Split(a);
  if (ranges_[x].low >= 0) return Times(std::abs(factor), x);
  if (ranges_[x].high <= 0) return Times(-std::abs(factor), x);
  return Times(std::abs(factor), Keep(UELU_OP_ABS, x));
}

NodeId Rewriter::Call(std::uint32_t op, NodeId a) {
  const UeluNode inner = graph_[a];
  const NodeId x = inner.operands[0];
  if (const auto [factor, rest] = Split(a); factor < 0) {
    if (op == UELU_OP_COS) return Call(op, Times(-1, a));
    if (IsOddFunction(op) && factor == -1) return Times(-1, Call(op, rest));
  }
  if (inner.op == InverseFunction(op)) {
    const bool is_defined =
        op == UELU_OP_LOG || op == UELU_OP_LOG1P || ranges_[x].low > (op == UELU_OP_EXP ? 0 : -1);
    if (is_defined) return x;
  }
  if (op == UELU_OP_COS && inner.op == UELU_OP_ABS) return Call(op, x);
  if (op == UELU_OP_SQRT && AsPower(a).second == 2) return Abs(x);
  if (op == UELU_OP_STOP_GRADIENT && (inner.op == op || IsComparison(inner))) return a;
  if ((op == UELU_OP_MEAN || op == UELU_OP_AMAX) && !graph_.Varies(a)) return a;
  return Keep(op, a);
}

}  // namespace uelu::formula
