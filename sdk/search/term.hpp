// A formula as a tree, which is easier to edit than its graph.
#ifndef UELU_SDK_SEARCH_TERM_HPP_
#define UELU_SDK_SEARCH_TERM_HPP_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <uelu/formula.hpp>
#include <vector>

namespace uelu::search {

// The limits of an evolved formula. Its length is as formula::LengthOf counts it.
inline constexpr std::size_t kMaxEvolvedLength = 12;
inline constexpr std::size_t kMaxEvolvedParameters = 3;

struct Term {
  std::uint32_t op = UELU_OP_INPUT;
  std::vector<Term> operands{};
  double value = 0;         // of a constant, or at which a trainable parameter starts
  std::uint32_t index = 0;  // of an input or a parameter

  static Term Input(std::uint32_t index) { return {.index = index}; }
  static Term Constant(double value) { return {.op = UELU_OP_CONSTANT, .value = value}; }

  bool IsNumber() const { return op == UELU_OP_CONSTANT || op == UELU_OP_PARAMETER; }
  bool Reads(std::uint32_t input) const;
  bool Varies() const { return Reads(UELU_INPUT_Z) || Reads(UELU_INPUT_U); }

  bool operator==(const Term&) const = default;
};

// The term itself, and then every term within it.
std::vector<Term*> PartsOf(Term& term);

// The term with a constant for each parameter.
Term Frozen(Term term);

// The nearest number of two significant digits, or 0 for one that is below 0.001 in size.
double ShortDecimal(double value);

// The simplified formula as a tree. Its numbers are rounded by ShortDecimal, and its scheduled
// parameters become constants at their initial values. Empty if it is far too long to breed from.
std::optional<Term> ToTerm(const Formula& formula);

// The simplified formula, with short decimals. Its first parameters are named a, b and c, and any
// others are frozen. Empty if it is too long, or does not read z.
std::optional<Formula> ToFormula(const Term& term);

}  // namespace uelu::search

#endif  // UELU_SDK_SEARCH_TERM_HPP_
