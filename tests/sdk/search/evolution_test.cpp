#include "sdk/search/evolution.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <map>
#include <set>
#include <string>

#include "sdk/formula/graph/check.hpp"
#include "sdk/formula/graph/identity.hpp"
#include "sdk/formula/graph/operations.hpp"
#include "sdk/formula/inspect/cost.hpp"
#include "sdk/formula/text/line.hpp"
#include "sdk/search/leaders.hpp"
#include "sdk/search/pruning.hpp"
#include "tests/sdk/search/planted.hpp"

namespace uelu::testing {
namespace {

constexpr const char* kPlantedBend = "max(z - 0.6, 0)^2 + 0.4 * tanh(2 * z)";

MadeUpRace RaceTowards(const char* planted, const search::Forms& forms) {
  return {Evolving(forms), GapFrom(formula::ParseLine(planted).value()), kNoiseOfARun, forms.seed};
}

std::vector<std::string> LinesOfTheField(const search::Race& race) {
  std::vector<std::string> lines;
  for (const search::Entrant& entrant : race.entrants()) lines.push_back(entrant.text);
  return lines;
}

std::size_t CountOrigin(const search::Race& race, search::Origin origin) {
  return std::ranges::count(race.entrants(), origin, &search::Entrant::origin);
}

TEST(Evolution, ShortDecimalsHaveTwoDigits) {
  for (const auto& [value, rounded] : std::vector<std::pair<double, double>>{
           {1.702, 1.7}, {-0.044715, -0.045}, {0.1 * 3, 0.3}, {9.96, 10}, {1234, 1200}, {1e-9, 0}})
    EXPECT_EQ(search::ShortDecimal(value), rounded);
}

TEST(Evolution, PruningTakesOutOnlyWhatDoesNothing) {
  for (const auto& [line, pruned] : std::vector<std::pair<const char*, const char*>>{
           {"z * tanh(z) + 0.001 * cos(z) + 0.001", "z * tanh(z)"},
           {"abs(z) + a * sin(z); a = 0.001", "abs(z)"},
           {"abs(z) + 0.5 * sin(z)", "abs(z) + 0.5 * sin(z)"}}) {
    Formula f = formula::ParseLine(line).value();
    formula::Shape shape = formula::ShapeOf(f).value();
    search::Prune(0.01, f, shape);
    EXPECT_EQ(formula::ToLine(f), pruned);
    EXPECT_EQ(shape.profile, formula::ShapeOf(f)->profile);
  }
}

TEST(LongEvolution, OffspringAreShortNewAndReadable) {
  MadeUpRace made_up = RaceTowards(kPlantedBend, {.gated = true});
  made_up.RunUntil(110);
  const std::vector<search::Entrant>& entrants = made_up.race.entrants();
  const std::vector<Activation> shipped = ShippedInOrder();
  search::Field again({});
  std::set<std::size_t> counts_of_parents;
  bool any_gated = false;
  bool any_trainable = false;
  for (std::size_t id = 0; id < entrants.size(); ++id) {
    const search::Entrant& entrant = entrants[id];
    SCOPED_TRACE(entrant.text);
    again.Add(again.Screen({.formula = entrant.formula}));
    EXPECT_EQ(again.entrants().back().dropped, "");
    EXPECT_EQ(formula::NeedsOf(entrant.formula) & ~std::uint64_t{UELU_TAKES_GATES}, 0);
    if (entrant.origin != search::Origin::kEvolved) {
      EXPECT_EQ(formula::Hash(entrant.formula),
                formula::Hash(ShippedActivations().at(entrant.name).formula));
      continue;
    }
    EXPECT_TRUE(formula::Check(entrant.formula).ok());
    EXPECT_LE(formula::LengthOf(entrant.formula), search::kMaxEvolvedLength);
    EXPECT_THAT(entrant.parents, ::testing::Each(::testing::Lt(id)));
    for (const UeluNode& node : entrant.formula.nodes)
      EXPECT_EQ(node.constant, search::ShortDecimal(node.constant));
    // The line is all that a user needs to train the same formula.
    const Formula read = formula::ParseLine(entrant.text, {}, shipped).value();
    EXPECT_EQ(read.parameters, entrant.formula.parameters);
    for (const Parameter& parameter : entrant.formula.parameters)
      EXPECT_THAT(parameter.name, ::testing::AnyOf("a", "b", "c"));
    counts_of_parents.insert(entrant.parents.size());
    any_gated = any_gated || formula::IsGated(entrant.formula);
    any_trainable = any_trainable || !entrant.formula.parameters.empty();
  }
  EXPECT_THAT(counts_of_parents, ::testing::IsSupersetOf({1, 2}));
  EXPECT_TRUE(any_gated);
  EXPECT_TRUE(any_trainable);
  EXPECT_THAT(CountOrigin(made_up.race, search::Origin::kCatalogue),
              ::testing::AllOf(::testing::Ge(16), ::testing::Le(entrants.size() / 3)));
}

TEST(Evolution, KeepsToItsFormsWhateverLeads) {
  MadeUpRace made_up = RaceTowards("z * sigmoid(z) * u", {.gated = false, .trainable = false});
  for (const char* name : {"swiglu", "prelu", "polynorm", "acon_c", "dgelu"}) {
    made_up.rules.rivals.push_back(
        {search::Origin::kRival, ShippedActivations().at(name).formula, name});
  }
  made_up.RunUntil(70);
  for (const search::Entrant& entrant : made_up.race.entrants()) {
    if (entrant.origin == search::Origin::kRival) continue;
    EXPECT_EQ(formula::NeedsOf(entrant.formula), 0) << entrant.text;
    for (const Parameter& parameter : entrant.formula.parameters) {
      EXPECT_EQ(entrant.origin, search::Origin::kCatalogue) << entrant.text;
      EXPECT_NE(parameter.kind, UELU_PARAMETER_TRAINABLE) << entrant.text;
    }
  }
}

TEST(LongEvolution, ProposesTheSameAfterARestart) {
  const search::Forms forms{.seed = 7};
  MadeUpRace made_up = RaceTowards(kPlantedBend, forms);
  made_up.RunUntil(50);
  search::Race& race = made_up.race;

  search::Race rebuilt(race.stages(), ShippedInOrder());
  for (std::size_t i = 0; i < race.rounds().size(); ++i) {
    rebuilt.BeginRound().runs = race.rounds()[i].runs;
    const bool is_last = i + 1 == race.rounds().size();
    const std::size_t end = is_last ? race.entrants().size() : race.rounds()[i + 1].first_entrant;
    while (rebuilt.entrants().size() < end)
      rebuilt.field().Add(race.entrants()[rebuilt.entrants().size()]);
    rebuilt.Score(race.rounds()[i].outcomes);
  }
  search::Race reseeded = rebuilt;

  const std::size_t before = race.entrants().size();
  search::Evolve(forms, 16, race);
  search::Evolve(forms, 16, rebuilt);
  search::Evolve({.seed = 7 + (std::uint64_t{1} << 32)}, 16, reseeded);
  EXPECT_EQ(race.entrants().size(), before + 16);
  EXPECT_EQ(LinesOfTheField(rebuilt), LinesOfTheField(race));
  EXPECT_NE(LinesOfTheField(reseeded), LinesOfTheField(race));
}

TEST(LongEvolution, IgnoresTheUnitsOfTheLoss) {
  const MadeUpRace::Loss gap = GapFrom(formula::ParseLine(kPlantedBend).value());
  const auto warped = [&](const Formula& f, const formula::Shape& shape) {
    return 1000 * std::exp(5 * *gap(f, shape)) - 3000;
  };
  MadeUpRace first(Evolving({}), gap, 0, 0);
  MadeUpRace second(Evolving({}), warped, 0, 0);
  first.RunUntil(50);
  second.RunUntil(50);
  EXPECT_EQ(LinesOfTheField(first.race), LinesOfTheField(second.race));
}

TEST(Evolution, GoesOnWithNothingToStartFrom) {
  search::Race empty(search::StagesOf(2, 1), {});
  search::Evolve({}, 16, empty);
  EXPECT_EQ(CountOrigin(empty, search::Origin::kEvolved), 16);

  MadeUpRace diverging(Evolving({}), [](const auto&...) { return std::nullopt; }, 0, 0);
  for (int round = 0; round < 3; ++round) diverging.RunRound();
  EXPECT_EQ(diverging.race.entrants().size(), 2 + 3 * 16);
}

TEST(LongEvolution, BreedsFromAGivenFormulaThatLeads) {
  MadeUpRace made_up = RaceTowards(kPlantedBend, {});
  made_up.rules.given = {{.origin = search::Origin::kGiven,
                          .formula = formula::ParseLine(kPlantedBend).value(),
                          .text = kPlantedBend}};
  made_up.RunUntil(80);
  ASSERT_EQ(made_up.race.entrants()[2].origin, search::Origin::kGiven);
  std::map<std::size_t, int> children;
  for (const search::Entrant& entrant : made_up.race.entrants()) {
    for (const std::size_t parent : entrant.parents) ++children[parent];
  }
  EXPECT_GT(children[2], children[0]);
  EXPECT_GT(children[2], children[1]);
}

TEST(Evolution, TrustsLaterStagesButNotOneThatTunes) {
  search::Race race(search::StagesOf(3, 2), {});
  ASSERT_TRUE(race.stages()[2].Tunes());
  search::Evolve({}, 5, race);
  const auto score = [&](std::size_t stage, const std::map<std::size_t, search::Outcome>& scores) {
    search::Round& round = race.BeginRound();
    std::vector<search::Outcome> outcomes;
    for (const auto& [entrant, outcome] : scores) {
      round.runs.push_back({entrant, stage});
      outcomes.push_back(outcome);
    }
    race.Score(outcomes);
  };
  score(0, {{0, {1}}, {1, {2}}, {2, {3}}, {3, {4}}, {4, {}}});
  EXPECT_THAT(search::OrderLeaders(race, 5, 5), ::testing::ElementsAre(0, 1, 2, 3, 4));
  score(1, {{0, {9}}, {2, {8}}, {3, {}}});
  score(2, {{0, {1}}, {2, {2}}});
  EXPECT_THAT(search::OrderLeaders(race, 5, 5), ::testing::ElementsAre(2, 1, 0, 3, 4));
  EXPECT_THAT(search::OrderLeaders(race, 1, 0), ::testing::ElementsAre(2, 0));
}

TEST(LongEvolution, TrainableFormsSpreadWhereTheyHelp) {
  const auto count_trainable = [](double worth) {
    const auto loss = [=](const Formula& f, const formula::Shape&) {
      return f.parameters.empty() ? 0 : -worth;
    };
    MadeUpRace made_up(Evolving({}), loss, kNoiseOfARun, 0);
    made_up.RunUntil(110);
    return std::ranges::count_if(made_up.race.entrants(), [](const search::Entrant& entrant) {
      return entrant.origin == search::Origin::kEvolved && !entrant.formula.parameters.empty();
    });
  };
  EXPECT_GT(count_trainable(1), 2 * count_trainable(-1));
}

TEST(LongEvolution, TriesAllTheCatalogueAndDoesNotBloatOnNoise) {
  MadeUpRace made_up(Evolving({}), SameForAll, kNoiseOfARun, 0);
  made_up.RunUntil(400);
  const search::Field& field = made_up.race.field();
  for (const Activation& named : field.named()) {
    if (formula::NeedsOf(named.formula) != 0) continue;
    EXPECT_NE(field.Screen({.formula = named.formula}).dropped, "") << named.name;
  }
  double length = 0;
  for (const search::Entrant& entrant : std::span(field.entrants()).last(100))
    length += static_cast<double>(formula::LengthOf(entrant.formula));
  EXPECT_LT(length / 100, search::kMaxEvolvedLength / 2);
}

// Of the plain shapes that tests/bench/evolution_bench.cpp draws, it takes those that random trees
// find. That makes each ratio a measured one, and evolution's results have no say in the choice.
TEST(LongEvolution, FindsPlantedShapesInAThirdOfTheRunsOfRandomProposals) {
  constexpr std::int64_t kMostRandom = 8000;
  constexpr std::int64_t kMostEvolved = 600;
  const std::vector<Formula> drawn = DrawShapes(9, /*gated=*/false, ByDistance, 0);
  MadeUpRace blind(RandomTrees({}), SameForAll, kNoiseOfARun, 0);
  const std::vector<std::int64_t> random = RunsToFind(drawn, ByDistance, kMostRandom, blind);
  std::vector<double> speedups;
  double product = 1;
  for (std::size_t i = 0; i < drawn.size(); ++i) {
    if (random[i] == kMostRandom) continue;
    MadeUpRace race(Evolving({}), GapFrom(drawn[i]), kNoiseOfARun, 0);
    const std::int64_t evolved = RunsToFind({&drawn[i], 1}, ByDistance, kMostEvolved, race).front();
    ASSERT_LT(evolved, kMostEvolved) << formula::ToLine(drawn[i]);
    product *= speedups.emplace_back(static_cast<double>(random[i]) / static_cast<double>(evolved));
  }
  ASSERT_GE(speedups.size(), 4);
  const double geometric_mean = std::pow(product, 1 / static_cast<double>(speedups.size()));
  EXPECT_GE(geometric_mean, 3) << ::testing::PrintToString(speedups);
}

}  // namespace
}  // namespace uelu::testing
