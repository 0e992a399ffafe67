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

// Experiments of 3 to 20 seeds, in which the arms share the baseline's runs, as real ones do.
Rates Simulate(const Simulation& simulation) {
  constexpr std::size_t kMost = 20;
  const std::vector<Look>& looks =
      Looks(3, kMost, kSignificance / static_cast<double>(simulation.effects.size()));
  Noise noise;
  const auto run = [&] {
    return noise.Uniform() < simulation.divergence ? NAN : noise.Normal() / std::numbers::sqrt2;
  };
  Rates rates;
  const double share = 1.0 / simulation.trials;
  std::vector<double> baseline(kMost);
  std::vector<Pair> pairs(kMost);
  for (int trial = 0; trial < simulation.trials; ++trial) {
    std::ranges::generate(baseline, run);
    bool any_false = false;
    for (const double& effect : simulation.effects) {
      for (std::size_t i = 0; i < kMost; ++i) {
        const double ours = effect + run();
        pairs[i] = {.health = static_cast<int>(std::isnan(baseline[i])) -
                              static_cast<int>(std::isnan(ours))};
        if (!std::isnan(ours - baseline[i])) pairs[i].difference = ours - baseline[i];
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
  while (pairs.size() < count) pairs.push_back({1 + 0.001 * static_cast<double>(pairs.size())});
  return pairs;
}

TEST(Sequential, WaitsForAWholeLookAndIgnoresPairsAfterItsVerdict) {
  const std::vector<Look>& looks = Looks(3, 20, 0.05);
  EXPECT_EQ(TestInSequence(ClearWins(2), looks, 1, 0).wanted, 3);
  std::vector<Pair> pairs = ClearWins(3);
  pairs.resize(8, {-50});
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
  EXPECT_EQ(Judge(std::vector<Pair>(6, {.health = -1}), 1, 0.05, 0).verdict, Verdict::kLower);
}

TEST(Judging, IdenticalArmsAreEquivalentOnceThereAreEnoughPairs) {
  EXPECT_EQ(Judge(std::vector<Pair>(5, {0.0}), 1, 0.05, 0.1).verdict, Verdict::kInconclusive);
  EXPECT_EQ(Judge(std::vector<Pair>(6, {0.0}), 1, 0.05, 0.1).verdict, Verdict::kEquivalent);
  EXPECT_EQ(Judge(std::vector<Pair>(20, {0.0}), 1, 0.05, 0).verdict, Verdict::kInconclusive);
}

TEST(Judging, HolmsLevelsAgreeWithItsAdjustedP) {
  const std::vector<double> p_values = {0.03, 0.001, 0.04, 0.012};
  EXPECT_THAT(HolmLevels(p_values), ElementsAre(0.05 / 2, 0.05 / 4, 0.05 / 2, 0.05 / 3));
}

}  // namespace
}  // namespace uelu::statistics
