#include "sdk/search/mutation.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <utility>

#include "sdk/formula/graph/operations.hpp"

namespace uelu::search {
namespace {

Term Call(std::uint32_t op, const Term& x) { return {op, {x}}; }
Term Call(std::uint32_t op, const Term& x, const Term& y) { return {op, {x, y}}; }
Term Call(std::uint32_t op, const Term& x, double y) { return Call(op, x, Term::Constant(y)); }
Term Times(double factor, const Term& x) {
  return Call(UELU_OP_MULTIPLY, Term::Constant(factor), x);
}
Term Plus(const Term& x, double shift) {
  return Call(shift < 0 ? UELU_OP_SUBTRACT : UELU_OP_ADD, x, std::abs(shift));
}
Term Squared(const Term& x) { return Call(UELU_OP_POW, x, 2); }

template <std::uint32_t kOp>
Term Unary(const Term& x) {
  return Call(kOp, x);
}

struct Function {
  double weight;
  Term (*of)(const Term&);
};

// None has a pole or a limited domain.
constexpr auto kFunctions = std::to_array<Function>({
    {3, [](const Term& x) { return Call(UELU_OP_MAX, x, 0); }},
    {1, [](const Term& x) { return Call(UELU_OP_MIN, x, 0); }},
    {3, Squared},
    {1, [](const Term& x) { return Call(UELU_OP_POW, x, 3); }},
    {2, Unary<UELU_OP_ABS>},
    {1, Unary<UELU_OP_NEGATE>},
    {3, Unary<UELU_OP_TANH>},
    {3, Unary<UELU_OP_SIGMOID>},
    {2, Unary<UELU_OP_SOFTPLUS>},
    {1, Unary<UELU_OP_NORMAL_CDF>},
    {1, Unary<UELU_OP_ERF>},
    {1, Unary<UELU_OP_ATAN>},
    {2, Unary<UELU_OP_SIN>},
    {2, Unary<UELU_OP_COS>},
    {1, Unary<UELU_OP_EXP>},
    {2, [](const Term& x) { return Call(UELU_OP_MULTIPLY, x, Call(UELU_OP_SIGMOID, x)); }},
    {1, [](const Term& x) { return Call(UELU_OP_MULTIPLY, x, Call(UELU_OP_NORMAL_CDF, x)); }},
    {2, [](const Term& x) { return Call(UELU_OP_EXP, Call(UELU_OP_NEGATE, Squared(x))); }},
    {1, [](const Term& x) { return Call(UELU_OP_LOG1P, Call(UELU_OP_ABS, x)); }},
    {1, [](const Term& x) { return Call(UELU_OP_SQRT, Plus(Squared(x), 1)); }},
});

// Those that are here twice are twice as likely.
constexpr auto kJoins =
    std::to_array<std::uint32_t>({UELU_OP_ADD, UELU_OP_ADD, UELU_OP_SUBTRACT, UELU_OP_MULTIPLY,
                                  UELU_OP_MULTIPLY, UELU_OP_MAX, UELU_OP_MIN});
constexpr std::array kFactors = {0.25, 0.5, 0.7, 1.5, 2.0, 3.0};
constexpr std::array kAmounts = {0.05, 0.1, 0.2, 0.3, 0.5, 1.0, 2.0};
constexpr std::array kSteps = {1.1, 1.2, 1.3, 1.5, 2.0, 3.0};

double RandomAmount(Dice& dice) {
  const double amount = dice.Pick(kAmounts);
  return dice.OneIn(2) ? amount : -amount;
}

Term RandomFunctionOf(const Term& x, Dice& dice) { return dice.PickByWeight(kFunctions).of(x); }

// x, plus or minus a multiple of y.
Term Blend(const Term& x, const Term& y, Dice& dice) {
  const double amount = RandomAmount(dice);
  return Call(amount < 0 ? UELU_OP_SUBTRACT : UELU_OP_ADD, x, Times(std::abs(amount), y));
}

Term Join(const Term& x, const Term& y, Dice& dice) {
  return dice.OneIn(2) ? Blend(x, y, dice) : Call(dice.Pick(kJoins), x, y);
}

// Null if there is none. It is never a comparison, since arithmetic on one is hard to read.
Term* PickPart(Term& term, Dice& dice, const auto& suits) {
  std::vector<Term*> parts = PartsOf(term);
  std::erase_if(parts, [&](const Term* part) {
    return formula::IsComparison({part->op, {}, 0}) || !std::invoke(suits, *part);
  });
  return parts.empty() ? nullptr : dice.Pick(parts);
}

void ReplaceAll(Term& term, const Term& old, const Term& fresh) {
  if (term == old) {
    term = fresh;
    return;
  }
  for (Term& operand : term.operands) ReplaceAll(operand, old, fresh);
}

bool IsParameter(const Term& term) { return term.op == UELU_OP_PARAMETER; }
bool IsOperation(const Term& term) { return !term.operands.empty() && term.Varies(); }

// An index that none of the term's parameters has, nor any above it.
std::uint32_t FreeIndex(Term& term) {
  std::uint32_t index = 0;
  for (const Term* part : PartsOf(term)) {
    if (IsParameter(*part)) index = std::max(index, part->index + 1);
  }
  return index;
}

// Each public method is one kind of mutation, and does nothing if no part of the term suits it.
class Mutator {
 public:
  Mutator(Term& term, bool gated, Dice& dice) : term_(term), gated_(gated), dice_(dice) {}

  void MoveConstant() {
    Change(&Term::IsNumber, [&](Term number) {
      const double step = dice_.Pick(kSteps);
      if (number.value == 0 || dice_.OneIn(6)) {
        number.value += RandomAmount(dice_);
      } else {
        number.value = dice_.OneIn(2) ? number.value * step : number.value / step;
      }
      number.value = ShortDecimal(number.value);
      return number;
    });
  }

  void InsertFactor() {
    // A factor on the whole term, or on every z, would only rescale it.
    Term* part = PickPart(term_, dice_, [&](const Term& x) { return &x != &term_ && x.Varies(); });
    if (part != nullptr) *part = Times(dice_.Pick(kFactors), *part);
  }

  void InsertShift() {
    Change(&Term::Varies, [&](const Term& x) { return Plus(x, RandomAmount(dice_)); });
  }

  void InsertFunction() {
    Change(&Term::Varies, [&](const Term& x) { return RandomFunctionOf(x, dice_); });
  }

  void InsertBranch() {
    const Term branch = SmallTerm();
    if (dice_.OneIn(2)) {
      term_ = Join(term_, branch, dice_);
    } else {
      Change(&Term::Varies, [&](const Term& x) { return Join(x, branch, dice_); });
    }
  }

  void SwapOperation() {
    Change(IsOperation, [&](Term x) {
      if (x.operands.size() != 2 || !x.operands[0].Varies() || !x.operands[1].Varies())
        return RandomFunctionOf(VaryingOperand(x), dice_);
      x.op = dice_.Pick(kJoins);
      return x;
    });
  }

  void RemoveOperation() {
    Change(IsOperation, [&](const Term& x) { return VaryingOperand(x); });
  }

  void ReplacePart() {
    Change([&](const Term& x) { return &x != &term_; },
           [&](const Term&) {
             return dice_.OneIn(5) ? Term::Constant(RandomAmount(dice_)) : SmallTerm();
           });
  }

  void ToggleGate() {
    const Term u = Term::Input(UELU_INPUT_U);
    if (term_.Reads(UELU_INPUT_U)) {
      ReplaceAll(term_, u, dice_.OneIn(2) ? Term::Input(UELU_INPUT_Z) : Term::Constant(1));
    } else if (gated_ && dice_.OneIn(3)) {
      *PickPart(term_, dice_, [](const Term& x) { return x.op == UELU_OP_INPUT; }) = u;
    } else if (gated_) {
      term_ = Call(UELU_OP_MULTIPLY, term_, dice_.OneIn(3) ? RandomFunctionOf(u, dice_) : u);
    }
  }

 private:
  // A part that occurs several times, as x does in x * sigmoid(x), may change in every place.
  void Change(const auto& suits, const auto& change) {
    Term* part = PickPart(term_, dice_, suits);
    if (part == nullptr) return;
    const Term old = *part;
    const Term fresh = change(old);
    if (IsParameter(old) || dice_.OneIn(2)) {
      ReplaceAll(term_, old, fresh);
    } else {
      *part = fresh;
    }
  }

  Term VaryingOperand(const Term& x) {
    std::vector<Term> operands = x.operands;
    if (x.op == UELU_OP_WHERE && (operands[1].Varies() || operands[2].Varies()))
      operands.erase(operands.begin());
    std::erase_if(operands, [](const Term& operand) { return !operand.Varies(); });
    return dice_.Pick(operands);
  }

  Term SmallTerm() { return RandomTerm(dice_.Below(3), term_.Reads(UELU_INPUT_U), dice_); }

  Term& term_;
  bool gated_;
  Dice& dice_;
};

struct Mutation {
  double weight;
  void (Mutator::*apply)();
};

constexpr auto kMutations = std::to_array<Mutation>({
    {5, &Mutator::MoveConstant},
    {2, &Mutator::InsertFactor},
    {2, &Mutator::InsertShift},
    {2, &Mutator::InsertFunction},
    {4, &Mutator::InsertBranch},
    {3, &Mutator::SwapOperation},
    {3, &Mutator::RemoveOperation},
    {2, &Mutator::ReplacePart},
    {1, &Mutator::ToggleGate},
});

}  // namespace

Term RandomTerm(std::size_t steps, bool gated, Dice& dice) {
  if (steps == 0) return Term::Input(gated && dice.OneIn(2) ? UELU_INPUT_U : UELU_INPUT_Z);
  if (steps > 1 && dice.OneIn(2)) {
    const std::size_t of_first = dice.Below(steps);
    const Term first = RandomTerm(of_first, gated, dice);
    const Term second = RandomTerm(steps - 1 - of_first, gated, dice);
    return Join(first, second, dice);
  }
  Term x = RandomTerm(steps - 1, gated, dice);
  if (dice.OneIn(4)) x = Times(dice.Pick(kFactors), x);
  if (dice.OneIn(6)) x = Plus(x, RandomAmount(dice));
  return RandomFunctionOf(x, dice);
}

Term Mutate(Term term, bool gated, Dice& dice) {
  if (!term.Varies()) return term;
  Mutator mutator(term, gated, dice);
  (mutator.*dice.PickByWeight(kMutations).apply)();
  return term;
}

Term Correct(const Term& term, Dice& dice) {
  const bool gated = term.Reads(UELU_INPUT_U);
  Term x = Term::Input(gated && dice.OneIn(2) ? UELU_INPUT_U : UELU_INPUT_Z);
  if (dice.OneIn(4)) x = Plus(x, RandomAmount(dice));
  if (dice.OneIn(2)) x = Times(dice.Pick(kFactors), x);
  if (!dice.OneIn(8)) x = RandomFunctionOf(x, dice);
  if (dice.OneIn(4)) return Call(UELU_OP_MULTIPLY, term, Blend(Term::Constant(1), x, dice));
  return Blend(term, x, dice);
}

Term MoveConstant(Term term, Dice& dice) {
  Mutator(term, /*gated=*/false, dice).MoveConstant();
  return term;
}

Term MutateTrainables(Term term, Dice& dice) {
  if (const Term* part = PickPart(term, dice, IsParameter); part != nullptr && dice.OneIn(2)) {
    const Term parameter = *part;
    ReplaceAll(term, parameter, Term::Constant(parameter.value));
    return term;
  }
  Term parameter{.op = UELU_OP_PARAMETER, .index = FreeIndex(term)};
  const auto is_constant = [](const Term& x) { return x.op == UELU_OP_CONSTANT; };
  // An exponent stays as it is, since a negative number has only whole powers.
  Term* with_constant = PickPart(term, dice, [&](const Term& x) {
    return x.op != UELU_OP_POW && std::ranges::any_of(x.operands, is_constant);
  });
  // A new parameter beside a number would mostly be a longer way to train that number.
  Term* with_none = PickPart(term, dice, [](const Term& x) {
    return IsOperation(x) && std::ranges::all_of(x.operands, &Term::Varies);
  });
  if (with_constant != nullptr && !dice.OneIn(4)) {
    Term& constant = *std::ranges::find_if(with_constant->operands, is_constant);
    parameter.value = constant.value;
    constant = parameter;
  } else if (with_none != nullptr) {
    Term& x = with_none->operands[dice.Below(with_none->operands.size())];
    const bool shifts = dice.OneIn(2);
    parameter.value = shifts ? 0 : 1;
    x = shifts ? Call(UELU_OP_ADD, x, parameter) : Call(UELU_OP_MULTIPLY, parameter, x);
  }
  return term;
}

Term Cross(Term term, Term donor, Dice& dice) {
  const std::uint32_t offset = FreeIndex(term);
  for (Term* part : PartsOf(donor)) part->index += IsParameter(*part) ? offset : 0;
  if (dice.OneIn(3)) return Join(term, donor, dice);
  const Term* gift = PickPart(donor, dice, IsOperation);
  Term* place = PickPart(term, dice, &Term::Varies);
  if (gift == nullptr || place == nullptr) return term;
  if (dice.OneIn(3)) return Join(term, *gift, dice);
  *place = *gift;
  return term;
}

}  // namespace uelu::search
