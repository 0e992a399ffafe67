#include "sdk/search/term.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

#include "sdk/formula/graph/graph.hpp"
#include "sdk/formula/graph/operations.hpp"
#include "sdk/formula/graph/simplify.hpp"
#include "sdk/formula/inspect/cost.hpp"

namespace uelu::search {
namespace {

// A parent may be longer than its offspring, which can take a part of it.
constexpr std::size_t kMaxPartsOfAParent = 6 * kMaxEvolvedLength;

// A graph's tree can be exponentially larger than it, so this gives up once `room` is used.
std::optional<Term> Unfold(const Formula& formula, std::size_t id, std::size_t& room) {
  if (room == 0) return std::nullopt;
  --room;
  const UeluNode& node = formula.nodes[id];
  if (node.op == UELU_OP_INPUT) return Term::Input(node.operands[0]);
  if (node.op == UELU_OP_CONSTANT) return Term::Constant(ShortDecimal(node.constant));
  if (node.op == UELU_OP_PARAMETER) {
    const Parameter& parameter = formula.parameters[node.operands[0]];
    const double value = ShortDecimal(parameter.value);
    if (parameter.kind != UELU_PARAMETER_TRAINABLE) return Term::Constant(value);
    return Term{.op = node.op, .value = value, .index = node.operands[0]};
  }
  Term term{.op = node.op};
  for (const std::uint32_t operand : formula::OperandsOf(node)) {
    std::optional<Term> part = Unfold(formula, operand, room);
    if (!part) return std::nullopt;
    term.operands.push_back(*std::move(part));
  }
  return term;
}

class GraphBuilder {
 public:
  Formula Fold(const Term& term) && {
    formula::NodeId output = Add(term);
    formula_.nodes = graph_.Extract({&output, 1});
    formula_.output = output;
    return std::move(formula_);
  }

 private:
  formula::NodeId Add(const Term& term) {
    if (term.op == UELU_OP_INPUT) return graph_.Import({term.op, {term.index, 0, 0}, 0}, {});
    if (term.op == UELU_OP_CONSTANT) return graph_.Constant(term.value);
    if (term.op == UELU_OP_PARAMETER) return AddParameter(term);
    std::array<formula::NodeId, 3> ids{};
    for (std::size_t i = 0; i < term.operands.size(); ++i) ids.at(i) = Add(term.operands[i]);
    return graph_.Apply(term.op, ids[0], ids[1], ids[2]);
  }

  formula::NodeId AddParameter(const Term& term) {
    const auto place =
        static_cast<std::uint32_t>(std::ranges::find(indices_, term.index) - indices_.begin());
    if (place == kMaxEvolvedParameters) return graph_.Constant(term.value);
    if (place == indices_.size()) {
      indices_.push_back(term.index);
      formula_.parameters.push_back({.name = std::string(1, static_cast<char>('a' + place)),
                                     .kind = UELU_PARAMETER_TRAINABLE,
                                     .value = term.value});
    }
    return graph_.Import({UELU_OP_PARAMETER, {place, 0, 0}, 0}, {});
  }

  formula::Graph graph_;
  Formula formula_;
  std::vector<std::uint32_t> indices_;  // the term's, for each of the formula's parameters
};

}  // namespace

bool Term::Reads(std::uint32_t input) const {
  if (op == UELU_OP_INPUT) return index == input;
  return std::ranges::any_of(operands, [&](const Term& operand) { return operand.Reads(input); });
}

std::vector<Term*> PartsOf(Term& term) {
  std::vector<Term*> parts = {&term};
  for (std::size_t i = 0; i < parts.size(); ++i) {
    for (Term& operand : parts[i]->operands) parts.push_back(&operand);
  }
  return parts;
}

Term Frozen(Term term) {
  for (Term* part : PartsOf(term)) {
    if (part->op == UELU_OP_PARAMETER) *part = Term::Constant(part->value);
  }
  return term;
}

double ShortDecimal(double value) {
  const double size = std::abs(value);
  if (!std::isfinite(size)) return value;
  if (size < 0.001) return 0;
  // Powers of ten above 1 are exact, and those below it are not.
  double power = 1;
  if (size >= 10) {
    while (size / power >= 100) power *= 10;
    return std::round(value / power) * power;
  }
  while (size * power < 10) power *= 10;
  return std::round(value * power) / power;
}

std::optional<Term> ToTerm(const Formula& formula) {
  const Formula simple = formula::Simplify(formula);
  std::size_t room = kMaxPartsOfAParent;
  return Unfold(simple, simple.output, room);
}

std::optional<Formula> ToFormula(const Term& term) {
  // Simplifying does arithmetic on the constants, so they are rounded after it.
  const std::optional<Term> rounded = ToTerm(GraphBuilder().Fold(term));
  if (!rounded || !rounded->Reads(UELU_INPUT_Z)) return std::nullopt;
  Formula simple = formula::Simplify(GraphBuilder().Fold(*rounded));
  const auto is_short = [](const UeluNode& node) {
    return std::isfinite(node.constant) && node.constant == ShortDecimal(node.constant);
  };
  if (!std::ranges::all_of(simple.nodes, is_short) || formula::LengthOf(simple) > kMaxEvolvedLength)
    return std::nullopt;
  return simple;
}

}  // namespace uelu::search
