#include "sdk/formula/text/writer.hpp"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <uelu/scalar.hpp>
#include <utility>
#include <vector>

#include "sdk/formula/graph/check.hpp"
#include "sdk/formula/graph/graph.hpp"
#include "sdk/formula/graph/identity.hpp"
#include "sdk/formula/graph/operations.hpp"
#include "sdk/formula/inspect/cost.hpp"

namespace uelu::formula {
namespace {

// The nodes that `root` needs, with each distinct expression once.
Formula Distinct(const Formula& formula, std::uint64_t root, Style style) {
  Graph graph;
  std::vector<NodeId> ids;
  for (UeluNode node : formula.nodes) {
    for (std::size_t i = 0; i < OperandsOf(node).size(); ++i)
      node.operands[i] = ids[node.operands[i]];
    if (style == Style::kReadable && node.op == UELU_OP_PARAMETER) {
      const Parameter& parameter = formula.parameters[node.operands[0]];
      if (parameter.kind != UELU_PARAMETER_TRAINABLE)
        node = {UELU_OP_CONSTANT, {}, parameter.value};
    }
    if (style == Style::kReadable) node.constant = ShortestInFloat(node.constant);
    // A fixed parameter is often a factor of 1.
    const auto [a, b, c] = node.operands;
    const bool multiplies = style == Style::kReadable && node.op == UELU_OP_MULTIPLY;
    const bool divides = style == Style::kReadable && node.op == UELU_OP_DIVIDE;
    ids.push_back(multiplies && graph.Is(a, 1)                ? b
                  : (multiplies || divides) && graph.Is(b, 1) ? a
                                                              : graph.Intern(node));
  }
  NodeId output = ids[root];
  std::vector<UeluNode> nodes = graph.Extract({&output, 1});
  return {std::move(nodes), formula.parameters, output};
}

class ExpressionWriter {
 public:
  ExpressionWriter(Formula formula, Style style) : formula_(std::move(formula)), style_(style) {}

  std::string Write() {
    // Each level of nesting can use two of the parser's kMaxTextDepth levels.
    constexpr int kDeepest = 24;
    // The parser makes new nodes for each repeat, and they count towards Check's limits.
    const bool has_room =
        LengthOf(formula_) <= (Reduces(formula_) ? kMaxReductions : kMaxNodes / 8);
    const std::size_t longest_repeat = !has_room ? 0 : style_ == Style::kReadable ? 32 : 80;
    const std::vector<int> uses = CountWrittenUses();
    std::vector<int> depths;
    std::string steps;
    for (NodeId id = 0; id < formula_.nodes.size(); ++id) {
      int depth = 0;
      for (const NodeId operand : WrittenOperands(id)) depth = std::max(depth, depths[operand] + 1);
      Phrase phrase = uses[id] == 0 ? Phrase() : PhraseOf(id);
      const bool is_repeated = uses[id] > 1 && depth > 0 && phrase.text.size() > longest_repeat;
      if (uses[id] > 0 && id != formula_.output && (is_repeated || depth >= kDeepest)) {
        const std::string name = NextStepName();
        absl::StrAppend(&steps, name, " = ", phrase.text, "; ");
        phrase = {name};
        depth = 0;
      }
      phrases_.push_back(std::move(phrase));
      depths.push_back(depth);
    }
    return steps + phrases_[formula_.output].text;
  }

 private:
  // A node that is written as NAME(x), or as x^2 if it has no name.
  struct Idiom {
    std::string_view name;
    NodeId x;
  };

  std::optional<Idiom> IdiomAt(NodeId id) const {
    if (style_ != Style::kReadable) return std::nullopt;
    const UeluNode& node = formula_.nodes[id];
    const auto [a, b, c] = node.operands;
    const UeluNode& second = formula_.nodes[b];
    if (node.op == UELU_OP_MAX && second.op == UELU_OP_CONSTANT && second.constant == 0)
      return Idiom{"relu", a};
    if (node.op != UELU_OP_MULTIPLY) return std::nullopt;
    if (a == b) return Idiom{"", a};
    if (const auto idiom = GateOn(b, a)) return idiom;
    if (const auto idiom = GateOn(a, b)) return idiom;
    // Simplify makes a * (x * gate(a * x)) of (a * x) * gate(a * x).
    if (second.op != UELU_OP_MULTIPLY) return std::nullopt;
    const UeluNode& gate = formula_.nodes[second.operands[1]];
    if (OperandsOf(gate).empty()) return std::nullopt;
    const NodeId gated = gate.operands[0];
    const UeluNode& product = formula_.nodes[gated];
    const bool matches = product.op == UELU_OP_MULTIPLY && product.operands[0] == a &&
                         product.operands[1] == second.operands[0];
    return matches ? GateOn(second.operands[1], gated) : std::nullopt;
  }

  // The idiom for x * gate.
  std::optional<Idiom> GateOn(NodeId gate, NodeId x) const {
    const UeluNode& node = formula_.nodes[gate];
    if (node.operands[0] != x) return std::nullopt;
    if (node.op == UELU_OP_SIGMOID) return Idiom{"silu", x};
    if (node.op == UELU_OP_NORMAL_CDF) return Idiom{"gelu", x};
    return std::nullopt;
  }

  std::vector<NodeId> WrittenOperands(NodeId id) const {
    if (const std::optional<Idiom> idiom = IdiomAt(id)) return {idiom->x};
    const std::span<const NodeId> operands = OperandsOf(formula_.nodes[id]);
    return {operands.begin(), operands.end()};
  }

  std::vector<int> CountWrittenUses() const {
    std::vector<int> uses(formula_.nodes.size());
    uses[formula_.output] = 1;
    for (NodeId id = uses.size(); id-- > 0;) {
      for (const NodeId operand : WrittenOperands(id)) uses[operand] += uses[id] > 0 ? 1 : 0;
    }
    return uses;
  }

  Phrase PhraseOf(NodeId id) const {
    const UeluNode& node = formula_.nodes[id];
    if (style_ == Style::kReadable) return Readable(id);
    if (!IsReduction(node.op)) return Spell(node, formula_, phrases_);
    // A protocol may name an activation "mean", but that does not hide PyTorch's spelling.
    return {absl::StrCat("torch.", FindOperation(node.op)->spelling, "(",
                         phrases_[node.operands[0]].text, ", dim=-1)")};
  }

  Phrase Readable(NodeId id) const {
    const UeluNode& node = formula_.nodes[id];
    if (const std::optional<Idiom> idiom = IdiomAt(id)) {
      if (idiom->name.empty()) return Raised(phrases_[idiom->x], {"2"});
      return {absl::StrCat(idiom->name, "(", phrases_[idiom->x].text, ")")};
    }
    const auto [a, b, c] = node.operands;
    if (node.op == UELU_OP_POW) return Raised(phrases_[a], phrases_[b]);
    // The brackets of a * (b * c) and -(b * c) change only the rounding.
    const bool is_product = node.op == UELU_OP_MULTIPLY;
    if (is_product && phrases_[b].precedence == Precedence::kProduct &&
        phrases_[b].text[0] != '-') {
      return {phrases_[a].Within(Precedence::kProduct) + " * " + phrases_[b].text,
              Precedence::kProduct};
    }
    if (node.op == UELU_OP_NEGATE && phrases_[a].precedence == Precedence::kProduct &&
        phrases_[a].text[0] != '-')
      return {"-" + phrases_[a].text, Precedence::kProduct};
    return Spell(node, formula_, phrases_);
  }

  std::string NextStepName() {
    while (true) {
      std::string name = absl::StrCat("t", ++step_count_);
      if (std::ranges::count(formula_.parameters, name, &Parameter::name) == 0) return name;
    }
  }

  Formula formula_;
  Style style_;
  std::vector<Phrase> phrases_;
  int step_count_ = 0;
};

}  // namespace

// A power binds more tightly than a sign, and less than a name or a call, which are leaves.
Phrase Raised(const Phrase& base, const Phrase& exponent) {
  return {base.Within(Precedence::kLeaf) + "^" + exponent.Within(Precedence::kLeaf),
          Precedence::kCall};
}

double ShortestInFloat(double x) {
  std::array<char, 32> text{};
  const auto written = std::to_chars(text.data(), text.data() + text.size(), static_cast<float>(x));
  std::from_chars(text.data(), written.ptr, x);
  return x;
}

std::string WriteExpression(const Formula& formula, std::uint64_t root, Style style) {
  return ExpressionWriter(Distinct(formula, root, style), style).Write();
}

}  // namespace uelu::formula
