// For RapidCheck's properties.
#ifndef UELU_TESTS_SDK_FORMULA_RANDOM_FORMULA_HPP_
#define UELU_TESTS_SDK_FORMULA_RANDOM_FORMULA_HPP_

#include <vector>

#include "sdk/formula/graph/operations.hpp"
#include "tests/sdk/formula/formulas.hpp"
#include "tests/support/random_index.hpp"

namespace uelu::formula {

// Every operation's first operand depends on z, so that the parser has nothing to fold.
inline Formula RandomFormula(const std::vector<std::uint32_t>& ops, std::size_t most) {
  using testing::Below;
  Formula formula{
      {{UELU_OP_PARAMETER, {}, 0}, {UELU_OP_CONSTANT, {}, Below(9) - 4.0}, {UELU_OP_INPUT, {}, 0}},
      {Trainable("k", 2)}};
  for (std::uint32_t left = Below(most); left > 0; --left) {
    const std::size_t count = formula.nodes.size();
    UeluNode node{ops[Below(ops.size())], {2 + Below(count - 2)}, 0};
    for (std::size_t i = 1; i < OperandsOf(node).size(); ++i) node.operands[i] = Below(count);
    if (OperandsOf(node).size() > 1 && Below(2) == 0) std::swap(node.operands[0], node.operands[1]);
    formula.nodes.push_back(node);
  }
  formula.output = formula.nodes.size() - 1;
  return formula;
}

inline Formula AnyFormula() {
  std::vector<std::uint32_t> ops;
  for (const Operation& operation : Operations()) {
    if (operation.arity > 0) ops.push_back(operation.op);
  }
  return RandomFormula(ops, 10);
}

// Those that are exact on small whole numbers.
inline std::vector<std::uint32_t> ExactOperations() {
  return {UELU_OP_ADD,   UELU_OP_SUBTRACT,  UELU_OP_MULTIPLY,     UELU_OP_MULTIPLY, UELU_OP_NEGATE,
          UELU_OP_LESS,  UELU_OP_NOT_EQUAL, UELU_OP_WHERE,        UELU_OP_MIN,      UELU_OP_MAX,
          UELU_OP_CLAMP, UELU_OP_ABS,       UELU_OP_STOP_GRADIENT};
}

}  // namespace uelu::formula

#endif  // UELU_TESTS_SDK_FORMULA_RANDOM_FORMULA_HPP_
