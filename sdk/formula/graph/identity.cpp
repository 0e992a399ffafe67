#include "sdk/formula/graph/identity.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "sdk/base/digest.hpp"
#include "sdk/base/numbers.hpp"
#include "sdk/formula/graph/operations.hpp"

namespace uelu::formula {
namespace {

// Text repeats a shared node at each use, and so can grow exponentially.
constexpr std::size_t kMaxTextLength = 4000;

std::string Bits(double value) {
  return absl::StrCat(absl::Hex(std::bit_cast<std::uint64_t>(value), absl::kZeroPad16));
}

// A node's digest depends on what it computes, and not on how the nodes are numbered.
std::vector<std::string> NodeDigests(const Formula& formula) {
  std::vector<std::string> digests;
  for (const UeluNode& node : formula.nodes) {
    std::string text = absl::StrCat(node.op, ":");
    if (node.op == UELU_OP_INPUT) absl::StrAppend(&text, node.operands[0]);
    if (node.op == UELU_OP_PARAMETER) text += formula.parameters[node.operands[0]].name;
    if (node.op == UELU_OP_CONSTANT) text += Bits(node.constant);
    for (const std::uint32_t operand : OperandsOf(node)) text += digests[operand];
    digests.push_back(Sha256Of(text));
  }
  return digests;
}

// Operators group to the left, except comparisons, which do not chain.
std::string Infix(const Phrase& left, std::string_view symbol, const Phrase& right,
                  Precedence precedence) {
  return absl::StrCat(left.Within(std::max(precedence, Precedence::kSum)), " ", symbol, " ",
                      right.Within(Tighter(precedence)));
}

}  // namespace

Phrase Spell(const UeluNode& node, const Formula& formula, const std::vector<Phrase>& earlier) {
  const auto [a, b, c] = node.operands;
  if (node.op == UELU_OP_INPUT) return {a == UELU_INPUT_Z ? "z" : "u"};
  if (node.op == UELU_OP_PARAMETER) return {formula.parameters[a].name};
  if (node.op == UELU_OP_CONSTANT) {
    return {FormatNumber(node.constant),
            std::signbit(node.constant) ? Precedence::kSign : Precedence::kLeaf};
  }
  const auto& [op, spelling, arity, precedence] = *FindOperation(node.op);
  if (precedence == Precedence::kSign) {
    return {"-" + earlier[a].Within(Tighter(precedence)), precedence};
  }
  if (precedence == Precedence::kCall) {
    const auto append = [&](std::string* text, std::uint32_t i) { *text += earlier[i].text; };
    return {absl::StrCat(spelling, "(", absl::StrJoin(OperandsOf(node), ", ", append), ")")};
  }
  // The graph has no ">", but people write "z > 0".
  if (spelling.starts_with('<') && formula.nodes[a].op == UELU_OP_CONSTANT) {
    return {Infix(earlier[b], op == UELU_OP_LESS ? ">" : ">=", earlier[a], precedence), precedence};
  }
  return {Infix(earlier[a], spelling, earlier[b], precedence), precedence};
}

std::string Hash(const Formula& formula) {
  const std::vector<std::string> digests = NodeDigests(formula);
  std::vector<std::string> lines;
  lines.reserve(formula.parameters.size() + 2);
  for (const Parameter& p : formula.parameters) {
    lines.push_back(absl::StrCat("parameter ", p.name, " ", p.kind, " ",
                                 p.lower_bound ? Bits(*p.lower_bound) : "unbounded"));
    if (p.spread != 0) lines.back() += p.uniform ? " uniform" : " normal";
  }
  std::ranges::sort(lines);
  lines.push_back("output " + digests[formula.output]);
  if (formula.regions) {
    lines.push_back(absl::StrCat("regions ", digests[formula.regions->closed_below], " ",
                                 digests[formula.regions->open_above]));
  }
  return Sha256Of(absl::StrJoin(lines, "\n"));
}

std::string ToText(const Formula& formula) {
  std::vector<Phrase> phrases;
  for (const UeluNode& node : formula.nodes) {
    Phrase phrase = Spell(node, formula, phrases);
    if (phrase.text.size() > kMaxTextLength) {
      phrase.text.replace(kMaxTextLength, std::string::npos, "...");
    }
    phrases.push_back(std::move(phrase));
  }
  return phrases[formula.output].text;
}

}  // namespace uelu::formula
