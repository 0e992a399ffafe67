// The spelling and arity of each of the ABI's operations, and questions about a graph of them.
#ifndef UELU_SDK_FORMULA_GRAPH_OPERATIONS_HPP_
#define UELU_SDK_FORMULA_GRAPH_OPERATIONS_HPP_

#include <uelu/abi.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <uelu/formula.hpp>
#include <vector>

namespace uelu::formula {

// How tightly an operation holds its operands in text, loosest first.
enum class Precedence : std::uint8_t { kComparison, kSum, kProduct, kSign, kCall, kLeaf };

inline Precedence Tighter(Precedence p) { return static_cast<Precedence>(static_cast<int>(p) + 1); }

// An expression as text, with how tightly its outermost operation binds.
struct Phrase {
  std::string text;
  Precedence precedence = Precedence::kLeaf;

  // The text, in brackets if it binds less tightly than `least`.
  std::string Within(Precedence least, const char* open = "(", const char* close = ")") const {
    return precedence < least ? open + text + close : text;
  }
};

struct Operation {
  std::uint32_t op;
  std::string_view spelling;  // a function's name, or an operator's symbol
  std::size_t arity;
  Precedence precedence = Precedence::kCall;
};

std::span<const Operation> Operations();

// Null if this release does not know it.
const Operation* FindOperation(std::uint32_t op);

inline bool IsComparison(const UeluNode& node) {
  return FindOperation(node.op)->precedence == Precedence::kComparison;
}

// The earlier nodes that `node` reads. Its operation must be known.
std::span<const std::uint32_t> OperandsOf(const UeluNode& node);

// For each node, whether its value depends on an input.
std::vector<bool> DependsOnInput(std::span<const UeluNode> nodes);

// For each node, whether it depends on an input by some path that has no reduction.
std::vector<bool> VariesByChannel(std::span<const UeluNode> nodes);

// The features that an experiment must support to train the formula, as UELU_TAKES_* flags.
std::uint64_t NeedsOf(const Formula& formula);
inline bool IsGated(const Formula& formula) { return (NeedsOf(formula) & UELU_TAKES_GATES) != 0; }
inline bool Reduces(const Formula& formula) {
  return (NeedsOf(formula) & UELU_TAKES_REDUCTIONS) != 0;
}

// f(z) * u, for a formula f that is not gated.
Formula TimesU(Formula formula);

// For each node, how often computing `roots` reads it. Being a root counts as one use.
std::vector<int> CountUses(std::span<const UeluNode> nodes, std::span<const std::uint32_t> roots);

// For each node, whether it is one of `roots` or one of them depends on it.
std::vector<bool> NeededBy(std::span<const UeluNode> nodes, std::span<const std::uint32_t> roots);

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_GRAPH_OPERATIONS_HPP_
