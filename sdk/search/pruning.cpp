#include "sdk/search/pruning.hpp"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "sdk/formula/graph/operations.hpp"
#include "sdk/formula/inspect/cost.hpp"
#include "sdk/search/term.hpp"

namespace uelu::search {
namespace {

// Each way to replace one operation by an operand, with the outermost first.
std::vector<Term> PruningsOf(Term term) {
  const auto compares = [](const Term& x) { return formula::IsComparison({x.op, {}, 0}); };
  std::vector<Term> prunings;
  const std::vector<Term*> parts = PartsOf(term);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    for (const Term& operand : parts[i]->operands) {
      if (operand.Varies() && !compares(operand) && !compares(*parts[i]))
        *PartsOf(prunings.emplace_back(term))[i] = operand;
    }
  }
  return prunings;
}

}  // namespace

void Prune(double within, Formula& formula, formula::Shape& shape) {
  const formula::Shape whole = shape;
  const auto adopt = [&](const Term& pruning) {
    std::optional<Formula> shorter = ToFormula(pruning);
    if (!shorter || formula::LengthOf(*shorter) >= formula::LengthOf(formula)) return false;
    absl::StatusOr<formula::Shape> its_shape = formula::ShapeOf(*shorter);
    if (!its_shape.ok() || Distance(*its_shape, whole) >= within) return false;
    formula = *std::move(shorter);
    shape = *std::move(its_shape);
    return true;
  };
  std::optional<Term> term = ToTerm(formula);
  while (term && std::ranges::any_of(PruningsOf(*term), adopt)) term = ToTerm(formula);
}

}  // namespace uelu::search
