// Symbolic expressions: arithmetic on an Expr builds a graph, and computes nothing. abi/formula.h
// defines each operation.
#ifndef UELU_EXPR_HPP_
#define UELU_EXPR_HPP_

#include <cstdint>
#include <map>
#include <memory>
#include <numbers>
#include <utility>
#include <vector>

#include "abi.h"

namespace uelu {

// Call the functions below unqualified, as in `z * tanh(softplus(z))`. Any argument may be a
// number, as long as one is an Expr. There is no conversion to bool: branch with `where`.
class Expr {
 public:
  // NOLINTNEXTLINE(google-explicit-constructor): numbers mix freely with expressions.
  Expr(double constant) : Expr(UeluNode{UELU_OP_CONSTANT, {}, constant}, {}) {}

  static Expr Leaf(std::uint32_t op, std::uint32_t index) { return {UeluNode{op, {index}, 0}, {}}; }
  static Expr Apply(std::uint32_t op, std::vector<Expr> operands) {
    return {UeluNode{op, {}, 0}, std::move(operands)};
  }

  // The outermost operation. The node's `operands` are set only for an input or a parameter, where
  // the first is its index. Recorder fills in those of other nodes.
  const UeluNode& node() const { return term_->node; }

  friend Expr operator+(const Expr& a, const Expr& b) { return Apply(UELU_OP_ADD, {a, b}); }
  friend Expr operator-(const Expr& a, const Expr& b) { return Apply(UELU_OP_SUBTRACT, {a, b}); }
  friend Expr operator*(const Expr& a, const Expr& b) { return Apply(UELU_OP_MULTIPLY, {a, b}); }
  friend Expr operator/(const Expr& a, const Expr& b) { return Apply(UELU_OP_DIVIDE, {a, b}); }
  friend Expr operator-(const Expr& a) { return Apply(UELU_OP_NEGATE, {a}); }
  friend Expr operator+(const Expr& a) { return a; }
  Expr& operator+=(const Expr& b) { return *this = *this + b; }
  Expr& operator-=(const Expr& b) { return *this = *this - b; }
  Expr& operator*=(const Expr& b) { return *this = *this * b; }
  Expr& operator/=(const Expr& b) { return *this = *this / b; }

  friend Expr operator<(const Expr& a, const Expr& b) { return Apply(UELU_OP_LESS, {a, b}); }
  friend Expr operator<=(const Expr& a, const Expr& b) { return Apply(UELU_OP_LESS_EQUAL, {a, b}); }
  friend Expr operator>(const Expr& a, const Expr& b) { return b < a; }
  friend Expr operator>=(const Expr& a, const Expr& b) { return b <= a; }
  friend Expr operator==(const Expr& a, const Expr& b) { return Apply(UELU_OP_EQUAL, {a, b}); }
  friend Expr operator!=(const Expr& a, const Expr& b) { return Apply(UELU_OP_NOT_EQUAL, {a, b}); }

  // Spelt as in a protocol's formula, and as in <cmath>.
  friend Expr where(const Expr& condition, const Expr& then, const Expr& otherwise) {
    return Apply(UELU_OP_WHERE, {condition, then, otherwise});
  }
  friend Expr clamp(const Expr& a, const Expr& low, const Expr& high) {
    return Apply(UELU_OP_CLAMP, {a, low, high});
  }
  friend Expr min(const Expr& a, const Expr& b) { return Apply(UELU_OP_MIN, {a, b}); }
  friend Expr max(const Expr& a, const Expr& b) { return Apply(UELU_OP_MAX, {a, b}); }
  friend Expr pow(const Expr& a, const Expr& b) { return Apply(UELU_OP_POW, {a, b}); }
  friend Expr abs(const Expr& a) { return Apply(UELU_OP_ABS, {a}); }
  friend Expr sqrt(const Expr& a) { return Apply(UELU_OP_SQRT, {a}); }
  friend Expr exp(const Expr& a) { return Apply(UELU_OP_EXP, {a}); }
  friend Expr expm1(const Expr& a) { return Apply(UELU_OP_EXPM1, {a}); }
  friend Expr log(const Expr& a) { return Apply(UELU_OP_LOG, {a}); }
  friend Expr log1p(const Expr& a) { return Apply(UELU_OP_LOG1P, {a}); }
  friend Expr erf(const Expr& a) { return Apply(UELU_OP_ERF, {a}); }
  friend Expr normal_cdf(const Expr& a) { return Apply(UELU_OP_NORMAL_CDF, {a}); }
  friend Expr tanh(const Expr& a) { return Apply(UELU_OP_TANH, {a}); }
  friend Expr sigmoid(const Expr& a) { return Apply(UELU_OP_SIGMOID, {a}); }
  friend Expr softplus(const Expr& a) { return Apply(UELU_OP_SOFTPLUS, {a}); }
  friend Expr sin(const Expr& a) { return Apply(UELU_OP_SIN, {a}); }
  friend Expr cos(const Expr& a) { return Apply(UELU_OP_COS, {a}); }
  friend Expr atan(const Expr& a) { return Apply(UELU_OP_ATAN, {a}); }
  friend Expr stop_gradient(const Expr& a) { return Apply(UELU_OP_STOP_GRADIENT, {a}); }

  // Reductions over the channels.
  friend Expr mean(const Expr& a) { return Apply(UELU_OP_MEAN, {a}); }
  friend Expr amax(const Expr& a) { return Apply(UELU_OP_AMAX, {a}); }
  friend Expr sum(const Expr& a) { return Apply(UELU_OP_SUM, {a}); }
  friend Expr softmax(const Expr& a) {
    const Expr weight = exp(a - stop_gradient(amax(a)));
    return weight / sum(weight);
  }

  // Made of the operations above, in forms that keep their precision near 0 and in the tails.
  friend Expr sign(const Expr& a) { return (a > 0) - (a < 0); }
  friend Expr square(const Expr& a) { return pow(a, 2); }
  friend Expr rsqrt(const Expr& a) { return 1 / sqrt(a); }
  friend Expr erfc(const Expr& a) { return 2 * normal_cdf(-std::numbers::sqrt2 * a); }
  friend Expr sinh(const Expr& a) { return 0.5 * (expm1(a) - expm1(-a)); }
  friend Expr cosh(const Expr& a) { return 0.5 * (exp(a) + exp(-a)); }
  friend Expr asinh(const Expr& a) {
    const Expr side = where(a < 0, -1, 1);
    const Expr m = side * a;
    return side *
           where(m > 1e8, log(m) + std::numbers::ln2, log1p(m + m * m / (1 + sqrt(1 + m * m))));
  }

 private:
  friend class Recorder;

  struct Term {
    UeluNode node;
    std::vector<Expr> operands;
  };

  Expr(UeluNode node, std::vector<Expr> operands)
      : term_(std::make_shared<const Term>(Term{node, std::move(operands)})) {}

  std::shared_ptr<const Term> term_;
};

// Flattens expressions into an array of nodes. Operands come first, from left to right, so the
// order does not depend on the compiler. The expressions must outlive the Recorder.
class Recorder {
 public:
  // The index of the expression's node.
  std::uint32_t Record(const Expr& expr) {
    const Expr::Term* term = expr.term_.get();
    if (const auto found = indices_.find(term); found != indices_.end()) return found->second;
    UeluNode node = term->node;
    std::uint32_t* slot = node.operands;
    for (const Expr& operand : term->operands) *slot++ = Record(operand);
    nodes_.push_back(node);
    return indices_[term] = static_cast<std::uint32_t>(nodes_.size() - 1);
  }

  const std::vector<UeluNode>& nodes() const { return nodes_; }

 private:
  std::vector<UeluNode> nodes_;
  std::map<const Expr::Term*, std::uint32_t> indices_;
};

}  // namespace uelu

#endif  // UELU_EXPR_HPP_
