// Races with no training, in which a formula's loss is its distance from a planted one.
#ifndef UELU_TESTS_SDK_SEARCH_PLANTED_HPP_
#define UELU_TESTS_SDK_SEARCH_PLANTED_HPP_

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "sdk/formula/scale/shape.hpp"
#include "sdk/formula/text/line.hpp"
#include "sdk/search/dice.hpp"
#include "sdk/search/evolution.hpp"
#include "sdk/search/mutation.hpp"
#include "sdk/search/rounds.hpp"
#include "tests/support/recording_host.hpp"

namespace uelu::testing {

// A planted shape is found once a formula within this distance of it has been run.
inline constexpr double kFoundWithin = 0.04;
// The standard deviation of one run's loss, at every rung.
inline constexpr double kNoiseOfARun = 0.02;

inline std::vector<Activation> ShippedInOrder() {
  std::vector<Activation> named;
  for (const auto& [name, activation] : ShippedActivations()) named.push_back(activation);
  return named;
}

inline formula::Shape ShapeOfLine(std::string_view line) {
  return formula::ShapeOf(formula::ParseLine(line).value()).value();
}

inline double LeastDistance(std::span<const formula::Shape> shapes, const formula::Shape& planted) {
  double least = 1;
  for (const formula::Shape& shape : shapes) least = std::min(least, Distance(shape, planted));
  return least;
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
  using Loss = std::function<std::optional<double>(const formula::Shape&)>;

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
      std::optional<double> loss = loss_(shapes_[run.entrant]);
      if (loss) *loss += noise_ * AboutNormal();
      if (loss && further_loss) *loss += further_loss(race.entrants()[run.entrant].formula);
      outcomes.push_back({loss});
    }
    race.Score(std::move(outcomes));
  }

  void RunUntil(std::size_t entrants) {
    while (race.entrants().size() < entrants) RunRound();
  }

  // For each shape, the runs up to the end of the round that found it. It is `most` if the race did
  // not find it in that many, so a control's figure is a lower bound.
  std::vector<std::int64_t> RunsToFind(std::span<const formula::Shape> planted, std::int64_t most) {
    std::vector<std::int64_t> runs(planted.size(), most);
    while (race.runs_done() < most && std::ranges::count(runs, most) > 0) {
      RunRound();
      for (std::size_t id = race.rounds().back().first_entrant; id < shapes_.size(); ++id) {
        for (std::size_t i = 0; i < planted.size(); ++i) {
          if (Distance(shapes_[id], planted[i]) < kFoundWithin)
            runs[i] = std::min(runs[i], race.runs_done());
        }
      }
    }
    return runs;
  }

  // The distance of the nearest formula that has been run.
  double Nearest(const formula::Shape& planted) const { return LeastDistance(shapes_, planted); }

  std::function<double(const Formula&)> further_loss;  // for what a shape does not show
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

inline MadeUpRace::Loss DistanceFrom(const formula::Shape& planted) {
  return [=](const formula::Shape& shape) { return Distance(shape, planted); };
}

// Proposals that see only this loss are blind, so one race of them serves every planted shape.
inline std::optional<double> SameForAll(const formula::Shape&) { return 1; }

}  // namespace uelu::testing

#endif  // UELU_TESTS_SDK_SEARCH_PLANTED_HPP_
