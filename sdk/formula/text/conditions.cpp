#include "sdk/formula/text/conditions.hpp"

#include "sdk/base/status.hpp"
#include "sdk/formula/graph/check.hpp"
#include "sdk/formula/graph/operations.hpp"

namespace uelu::formula {
namespace {

// Whether the last node is a comparison, or a product or maximum of conditions.
bool EndsInCondition(const std::vector<UeluNode>& nodes) {
  std::vector<bool> conditions;
  for (const UeluNode& node : nodes) {
    const bool connects = node.op == UELU_OP_MULTIPLY || node.op == UELU_OP_MAX;
    conditions.push_back(IsComparison(node) || (connects && conditions[node.operands[0]] &&
                                                conditions[node.operands[1]]));
  }
  return conditions.back();
}

absl::Status NotACondition(std::string_view symbol) {
  if (symbol == "&" || symbol == "|") {
    return Invalid("\"", symbol,
                   "\" joins conditions, and as in Python it binds more tightly than ",
                   "a comparison; write (z > a) ", symbol, " (z < b)",
                   symbol == "|" ? ", or abs(z) for an absolute value" : "");
  }
  if (symbol == "~" || symbol == "not")
    return Invalid("\"", symbol, "\" takes a condition, as in ", symbol, "(z > 0)");
  return Invalid("\"", symbol, "\" joins conditions, as in z > a ", symbol, " z < b");
}

}  // namespace

absl::StatusOr<Expr> Connect(std::string_view symbol, const std::vector<Expr>& operands) {
  for (const Expr& operand : operands) {
    Recorder recorder;
    recorder.Record(operand);
    if (recorder.nodes().size() > kMaxNodes)
      return Invalid("the formula has more nodes than the limit of ", kMaxNodes);
    if (!EndsInCondition(recorder.nodes())) return NotACondition(symbol);
  }
  if (symbol == "~" || symbol == "not") return operands[0] == 0;
  if (symbol == "&" || symbol == "and") return operands[0] * operands[1];
  return max(operands[0], operands[1]);
}

}  // namespace uelu::formula
