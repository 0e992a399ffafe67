// Races with no training, in which a formula's loss is made up.
#ifndef UELU_TESTS_SDK_SEARCH_MADE_UP_RACE_HPP_
#define UELU_TESTS_SDK_SEARCH_MADE_UP_RACE_HPP_

#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "sdk/formula/scale/shape.hpp"
#include "sdk/search/dice.hpp"
#include "sdk/search/evolution.hpp"
#include "sdk/search/mutation.hpp"
#include "sdk/search/rounds.hpp"
#include "tests/support/recording_host.hpp"

namespace uelu::testing {

// The standard deviation of one run's loss, at every rung.
inline constexpr double kNoiseOfARun = 0.02;

inline std::vector<Activation> ShippedInOrder() {
  std::vector<Activation> named;
  for (const auto& [name, activation] : ShippedActivations()) named.push_back(activation);
  return named;
}

inline search::Proposer Evolving(const search::Forms& forms) {
  return [=](std::size_t count, search::Race& race) { search::Evolve(forms, count, race); };
}

// A control: random trees of evolution's functions and constants, within its limit on length.
inline search::Proposer RandomTrees(const search::Forms& forms) {
  return [=](std::size_t count, search::Race& race) {
    search::Dice dice(forms.seed, race.entrants().size());
    while (count > 0) {
      const std::size_t steps = 1 + dice.Below(6);
      const auto formula = search::ToFormula(search::RandomTerm(steps, forms.gated, dice));
      if (!formula) continue;
      search::Entrant entrant = race.field().Screen({.formula = *formula});
      if (!entrant.dropped.empty()) continue;
      race.field().Add(std::move(entrant));
      --count;
    }
  };
}

// A race of three rungs against GELU and ReLU, whose budget does not run out.
class MadeUpRace {
 public:
  // A run's loss before its noise. Empty if it diverges.
  using Loss = std::function<std::optional<double>(const Formula&, const formula::Shape&)>;

  MadeUpRace(search::Proposer propose, Loss loss, double noise, std::uint64_t seed)
      : loss_(std::move(loss)), noise_(noise), dice_(seed, ~std::uint64_t{0}) {
    rules.budget = std::int64_t{1} << 40;
    rules.propose = std::move(propose);
    for (const char* name : {"gelu", "relu"})
      rules.rivals.push_back({search::Origin::kRival, ShippedActivations().at(name).formula, name});
  }

  void RunRound() {
    search::PlanRound(rules, race);
    for (std::size_t id = shapes_.size(); id < race.entrants().size(); ++id)
      shapes_.push_back(formula::ShapeOf(race.entrants()[id].formula).value());
    std::vector<search::Outcome> outcomes;
    for (const search::RaceRun& run : race.rounds().back().runs) {
      std::optional<double> loss =
          loss_(race.entrants()[run.entrant].formula, shapes_[run.entrant]);
      if (loss) *loss += noise_ * AboutNormal();
      outcomes.push_back({loss});
    }
    race.Score(std::move(outcomes));
  }

  void RunUntil(std::size_t entrants) {
    while (race.entrants().size() < entrants) RunRound();
  }

  const formula::Shape& ShapeOf(std::size_t entrant) const { return shapes_.at(entrant); }

  search::Rules rules;
  search::Race race{search::StagesOf(3, 1), ShippedInOrder()};

 private:
  double AboutNormal() {
    double sum = -6;
    for (int i = 0; i < 12; ++i) sum += dice_.Uniform();
    return sum;
  }

  Loss loss_;
  double noise_;
  search::Dice dice_;
  std::vector<formula::Shape> shapes_;  // by entrant
};

// Proposals that see only this loss are blind, so one race of them serves every planted shape.
inline std::optional<double> SameForAll(const Formula&, const formula::Shape&) { return 1; }

}  // namespace uelu::testing

#endif  // UELU_TESTS_SDK_SEARCH_MADE_UP_RACE_HPP_
