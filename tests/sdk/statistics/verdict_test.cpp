#include "sdk/statistics/verdict.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <iostream>
#include <numbers>
#include <random>

namespace uelu::statistics {
namespace {

using ::testing::ElementsAre;
using ::testing::Field;

// The standard fixes the engine's numbers, but not those of its distributions.
class Noise {
 public:
  double Uniform() { return (static_cast<double>(engine_() >> 11) + 0.5) * 0x1p-53; }
  double Normal() {
    const double radius = std::sqrt(-2 * std::log(Uniform()));
    return radius * std::cos(2 * std::numbers::pi * Uniform());
  }

 private:
  std::mt19937_64 engine_{2607};
};

struct Simulation {
  std::vector<double> effects;  // of each arm, in sds of its difference from the baseline
  double margin = 0;
  double divergence = 0;  // the chance of it, in any run
  int trials = 10'000;
};

struct Rates {
  double false_verdict = 0;  // in any arm of an experiment
  double higher = 0;         // these are the first arm's
  double equivalent = 0;
  double seeds = 0;
};

bool IsFalse(Verdict verdict, double effect, double margin) {
  return (verdict == Verdict::kHigher && effect <= 0) ||
         (verdict == Verdict::kLower && effect >= 0) ||
         (verdict == Verdict::kEquivalent && std::abs(effect) >= margin);
}

// NaN stands for a run that diverged.
Pair PairOfValues(double value, double baseline) {
  const auto unless_nan = [](double x) { return std::isnan(x) ? std::nullopt : std::optional(x); };
  return {unless_nan(value), unless_nan(baseline),
          static_cast<int>(std::isnan(baseline)) - static_cast<int>(std::isnan(value))};
}

// Experiments in which the arms share the baseline's runs, as real ones do.
Rates Simulate(const Simulation& simulation, const std::vector<Look>& looks) {
  const std::size_t most = looks.back().pairs;
  Noise noise;
  const auto run = [&] {
    return noise.Uniform() < simulation.divergence ? NAN : noise.Normal() / std::numbers::sqrt2;
  };
  Rates rates;
  const double share = 1.0 / simulation.trials;
  std::vector<double> baseline(most);
  std::vector<Pair> pairs(most);
  for (int trial = 0; trial < simulation.trials; ++trial) {
    std::ranges::generate(baseline, run);
    bool any_false = false;
    for (const double& effect : simulation.effects) {
      for (std::size_t i = 0; i < most; ++i) {
        pairs[i] = PairOfValues(effect + run(), baseline[i]);
      }
      const Standing standing = TestInSequence(pairs, looks, 1, simulation.margin);
      const Verdict verdict = standing.judgement.verdict;
      any_false = any_false || IsFalse(verdict, effect, simulation.margin);
      if (&effect != simulation.effects.data()) continue;
      rates.higher += verdict == Verdict::kHigher ? share : 0;
      rates.equivalent += verdict == Verdict::kEquivalent ? share : 0;
      rates.seeds += static_cast<double>(standing.pairs) * share;
    }
    rates.false_verdict += any_false ? share : 0;
  }
  std::cout << simulation.effects.size() << " arms, effect " << simulation.effects[0] << ", margin "
            << simulation.margin << ": false " << rates.false_verdict << ", higher " << rates.higher
            << ", equivalent " << rates.equivalent << ", seeds " << rates.seeds << "\n";
  return rates;
}

// With a sequential test of 3 to 20 seeds.
Rates Simulate(const Simulation& simulation) {
  return Simulate(simulation,
                  Looks(3, 20, kSignificance / static_cast<double>(simulation.effects.size())));
}

// Three standard errors of a rate of 5%.
double Slack(int trials) { return 3 * std::sqrt(0.05 * 0.95 / trials); }

TEST(Sequential, SpendsExactlyFivePercentOnOneComparison) {
  EXPECT_NEAR(Simulate({.effects = {0}, .trials = 40'000}).false_verdict, 0.05, Slack(40'000));
}

TEST(Sequential, HoldsFivePercentOverAllArms) {
  EXPECT_LT(Simulate({.effects = std::vector(6, 0.0), .trials = 5000}).false_verdict, 0.05);
}

TEST(Sequential, HoldsFivePercentWithEffectsOnTheMargin) {
  EXPECT_LT(Simulate({.effects = {1}, .margin = 1}).false_verdict, 0.05);
  EXPECT_LT(Simulate({.effects = {1, -1, 0, 0}, .margin = 1, .trials = 5000}).false_verdict, 0.05);
}

TEST(Sequential, HoldsFivePercentWhenRunsDiverge) {
  EXPECT_LT(Simulate({.effects = {0}, .divergence = 0.1}).false_verdict, 0.05);
}

TEST(Sequential, FindsALargeEffectWithFewSeeds) {
  const Rates alone = Simulate({.effects = {2}});
  EXPECT_LT(alone.seeds, 9);
  EXPECT_GT(alone.higher, 0.999);
  EXPECT_LT(Simulate({.effects = std::vector(6, 2.0), .trials = 2000}).seeds, 10);
}

TEST(Sequential, LosesLittlePowerToAFixedStudy) {
  EXPECT_GT(Simulate({.effects = {0.75}}).higher, 0.85);  // twenty fixed seeds have 0.89
}

TEST(Sequential, FindsEquivalence) {
  EXPECT_GT(Simulate({.effects = {0}, .margin = 1}).equivalent, 0.9);
}

TEST(Sequential, LooksMoreRarelyAsItGoes) {
  const auto at = [](std::size_t pairs) { return Field(&Look::pairs, pairs); };
  EXPECT_THAT(Looks(3, 20, 0.05), ElementsAre(at(3), at(5), at(8), at(12), at(16), at(20)));
  EXPECT_NEAR(Looks(3, 20, 0.05)[0].level, 0.05 * 9 / 400, 1e-12);
  EXPECT_NEAR(Looks(5, 5, 0.05).at(0).level, 0.05, 1e-12);
  EXPECT_THAT(Looks(1, 3, 0.05), ElementsAre(Field(&Look::level, 0), at(2), at(3)));
}

std::vector<Pair> ClearWins(std::size_t count) {
  std::vector<Pair> pairs;
  while (pairs.size() < count) pairs.push_back({1 + 0.001 * static_cast<double>(pairs.size()), 0});
  return pairs;
}

TEST(Sequential, WaitsForAWholeLookAndIgnoresPairsAfterItsVerdict) {
  const std::vector<Look>& looks = Looks(3, 20, 0.05);
  EXPECT_EQ(TestInSequence(ClearWins(2), looks, 1, 0).wanted, 3);
  std::vector<Pair> pairs = ClearWins(3);
  pairs.resize(8, {-50, 0});
  const Standing standing = TestInSequence(pairs, looks, 1, 0);
  EXPECT_TRUE(standing.HasStopped());
  EXPECT_EQ(standing.pairs, 3);
  EXPECT_EQ(standing.judgement.verdict, Verdict::kHigher);
}

TEST(Judging, ABrokenRunCountsAgainstItsSide) {
  std::vector<Pair> pairs = ClearWins(20);
  pairs[3].health = -1;
  EXPECT_EQ(Judge(pairs, 1, 0.05, 0).verdict, Verdict::kInconclusive);
  EXPECT_EQ(Judge(pairs, 1, 0.05, 5).verdict, Verdict::kInconclusive);
  EXPECT_EQ(Judge(pairs, -1, 0.05, 0).verdict,
            Verdict::kHigher);  // a higher loss, and unstable too
  pairs[3].health = 1;
  EXPECT_EQ(Judge(pairs, 1, 0.05, 0).verdict, Verdict::kHigher);
  EXPECT_FALSE(Judge(pairs, 1, 0.05, 0).interval);
  pairs = {};
  while (pairs.size() < 6) pairs.push_back(PairOfValues(NAN, static_cast<double>(pairs.size())));
  EXPECT_EQ(Judge(pairs, 1, 0.05, 0).verdict, Verdict::kLower);
  EXPECT_EQ(PValue(pairs, 1), 2.0 / 64);
}

TEST(Judging, ASignTestDoubtsALeadThatTuningCouldExplain) {
  const auto verdict = [](double tuning_error) {
    std::vector<Pair> pairs = {{.tuning_error = tuning_error}};  // both runs diverged
    for (int i = 0; i < 8; ++i) pairs.push_back({i - 0.001, i, 0, tuning_error});
    return Judge(pairs, -1, kSignificance, 0).verdict;
  };
  EXPECT_EQ(verdict(0.0001), Verdict::kLower);
  EXPECT_EQ(verdict(0.001), Verdict::kInconclusive);
}

TEST(Judging, IdenticalArmsAreEquivalentOnceThereAreEnoughPairs) {
  const auto ties = [](int count) {
    std::vector<Pair> pairs;
    for (int seed = 0; seed < count; ++seed) pairs.push_back(PairOfValues(seed, seed));
    return pairs;
  };
  EXPECT_EQ(Judge(ties(5), 1, 0.05, 0.1).verdict, Verdict::kInconclusive);
  EXPECT_EQ(Judge(ties(6), 1, 0.05, 0.1).verdict, Verdict::kEquivalent);
  EXPECT_EQ(Judge(ties(20), 1, 0.05, 0).verdict, Verdict::kInconclusive);
}

TEST(Judging, CopiesOfOnePairAreOneSample) {
  std::vector<Pair> rounded(12, {2.0, 1.0});
  rounded[3].value = 2.0000001;
  for (const std::vector<Pair>& pairs :
       {std::vector<Pair>(12, {2.0, 1.0}), rounded, std::vector<Pair>(12, PairOfValues(NAN, 1))}) {
    EXPECT_EQ(Judge(pairs, 1, 0.05, 0).verdict, Verdict::kInconclusive);
    EXPECT_EQ(Judge(pairs, 1, 0.05, 5).verdict, Verdict::kInconclusive);
    EXPECT_EQ(PValue(pairs, 1), std::nullopt);
    const Standing standing = TestInSequence(pairs, Looks(3, 20, 0.05), 1, 0);
    EXPECT_TRUE(standing.HasStopped());
    EXPECT_EQ(standing.pairs, 5);
  }
}

// A user who looks at `first` seeds, and then adds one at a time, up to 40, until there is a
// verdict.
Rates AddSeedsUntilAVerdict(std::size_t first, const Simulation& simulation, bool naively = false) {
  constexpr std::size_t kMost = 40;
  const auto arms = static_cast<double>(simulation.effects.size());
  std::vector<Look> looks = {{first, kSignificance / arms}};  // Holm's, while all effects are 0
  for (std::size_t n = first + 1; n <= kMost; ++n)
    looks.push_back(
        {n, naively ? looks[0].level : AnytimeLevel(n, kSignificanceAfterReport / arms)});
  return Simulate(simulation, looks);
}

TEST(AddedSeeds, GiveUnderSixPercentOfFalseVerdictsInAll) {
  for (const std::size_t first : {2, 3, 5})
    EXPECT_LT(AddSeedsUntilAVerdict(first, {.effects = {0}}).false_verdict, 0.06) << first;
  EXPECT_LT(
      AddSeedsUntilAVerdict(3, {.effects = std::vector(4, 0.0), .trials = 4000}).false_verdict,
      0.06);
  EXPECT_LT(
      AddSeedsUntilAVerdict(5, {.effects = {0}, .divergence = 0.1, .trials = 4000}).false_verdict,
      0.06);
  // The control: the same looks, each by the plain test.
  EXPECT_GT(AddSeedsUntilAVerdict(3, {.effects = {0}, .trials = 1000}, true).false_verdict, 0.2);
}

TEST(AddedSeeds, StillFindAnEffect) {
  const Rates rates = AddSeedsUntilAVerdict(3, {.effects = {1}, .trials = 2000});
  EXPECT_GT(rates.higher, 0.97);
  EXPECT_LT(rates.seeds, 18);
}

TEST(AddedSeeds, TheLevelIsWhereTheMixturesLikelihoodRatioReachesItsBound) {
  EXPECT_EQ(AnytimeLevel(4, 0.01), 0);
  for (const double n : {5, 12, 200}) {
    // In terms of the sum and the sum of squares, of values with a sample variance of 1.
    const double sum = std::sqrt(n) * CriticalValue(n, AnytimeLevel(n, 0.01));
    const double squares = (n + 0.25) * (n - 1 + sum * sum / n);
    EXPECT_NEAR(std::sqrt(0.25 / (n + 0.25)) * std::pow(squares / (squares - sum * sum), n / 2),
                100, 1e-6);
  }
}

TEST(Judging, HolmsLevelsAgreeWithItsAdjustedP) {
  const std::vector<double> p_values = {0.03, 0.001, 0.04, 0.012};
  EXPECT_THAT(HolmLevels(p_values), ElementsAre(0.05 / 2, 0.05 / 4, 0.05 / 2, 0.05 / 3));
}

}  // namespace
}  // namespace uelu::statistics
