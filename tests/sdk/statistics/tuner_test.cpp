#include "sdk/statistics/tuner.hpp"

#include <absl/strings/str_format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <iostream>
#include <map>
#include <numbers>
#include <random>

#include "sdk/statistics/verdict.hpp"

namespace uelu::statistics {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;

// Powers of two around 1, which go on for `past` steps beyond each edge.
Dimension Doublings(int listed, int past = 6) {
  Dimension dimension{
      {}, static_cast<std::size_t>(past), static_cast<std::size_t>(past + listed - 1), true};
  for (int i = -past; i < listed + past; ++i) {
    const int exponent = i - listed / 2;
    dimension.values.push_back(std::exp2(exponent));
  }
  return dimension;
}

double Octaves(const Point& point, std::size_t dimension = 0) {
  return std::log2(point.values.at(dimension));
}

using Surface = std::function<double(const Point&)>;

class Tuner : public ::testing::Test {
 protected:
  // Every run has fresh noise, and each seed has an offset besides. A loss that is not finite is a
  // run that diverged.
  Tuning TuneOn(const Surface& surface, double noise = 1e-3) {
    return Tune(problem, [&](const TuningRun& run) {
      const double loss =
          10 + surface(run.point) + noise * (Normal() + static_cast<double>(run.seed % 3));
      return std::isfinite(loss) ? Observation{Health::kStable, loss, loss}
                                 : Observation{Health::kDiverged};
    });
  }

  double Normal() { return std::normal_distribution<double>()(random); }

  std::mt19937_64 random{1};
  TuningProblem problem{.lattice = {{Doublings(3)}}};
};

TEST_F(Tuner, FindsABottomBetweenItsCandidatesAndPastTheirEdge) {
  for (const double best : {0.5, 4.3, -3.6}) {
    const Tuning tuning = TuneOn([&](const Point& p) { return std::pow(Octaves(p) - best, 2); });
    EXPECT_NEAR(Octaves(tuning.choice.value()), best, 0.02);
    EXPECT_EQ(tuning.fault, TuningFault::kNone);
    EXPECT_LT(tuning.error, 1e-3);
  }
}

TEST_F(Tuner, KeepsWithinALimitOnItsRunsAndSaysIfThatHidTheBottom) {
  problem.lattice.dimensions = {Doublings(3), Doublings(3)};
  problem.most_runs = UsualTuningRuns(problem);
  EXPECT_EQ(MostTuningRuns(problem), 45);
  const auto bowl_at = [](double best) {
    return [best](const Point& p) {
      return std::pow(Octaves(p, 0) - best, 2) + std::pow(Octaves(p, 1) + best, 2);
    };
  };
  int faults = 0;
  for (int trial = 0; trial < 20; ++trial) {
    const Tuning tuning = TuneOn(bowl_at(1.4), /*noise=*/1);
    EXPECT_LE(tuning.runs.size(), 45);
    faults += tuning.fault == TuningFault::kNone ? 0 : 1;
  }
  EXPECT_LE(faults, 1);
  problem.most_runs = 20;
  const Tuning cut_short = TuneOn(bowl_at(5));
  EXPECT_LE(cut_short.runs.size(), 20);
  EXPECT_EQ(cut_short.fault, TuningFault::kNoBottom);
}

TEST_F(Tuner, TwoSettingsCostFarLessThanTheirGrid) {
  problem.lattice.dimensions = {Doublings(7), Doublings(7)};
  const Tuning tuning = TuneOn([](const Point& p) {
    const double x = Octaves(p, 0) - 1.3;
    const double y = Octaves(p, 1) + 0.6;
    return x * x + 0.8 * x * y + 0.5 * y * y;
  });
  EXPECT_NEAR(Octaves(tuning.choice.value(), 0), 1.3, 0.03);
  EXPECT_NEAR(Octaves(tuning.choice.value(), 1), -0.6, 0.03);
  EXPECT_LT(tuning.runs.size(), 7 * 7 / 2);
}

TEST_F(Tuner, NamesASurfaceThatHasNoBottom) {
  const Tuning falling = TuneOn([](const Point& p) { return -Octaves(p); });
  EXPECT_EQ(falling.fault, TuningFault::kAtLimit);
  EXPECT_THAT(falling.choice.value().values, ElementsAre(128));
  EXPECT_EQ(TuneOn([](const Point&) { return 0; }, 0).fault, TuningFault::kAllAlike);
  EXPECT_EQ(TuneOn([](const Point&) { return NAN; }).fault, TuningFault::kNoScore);
}

TEST_F(Tuner, ZeroIsANaturalEnd) {
  problem.lattice.dimensions = {{{0, 0.1, 0.2, 0.4}, 0, 2, true}};
  const Tuning tuning = TuneOn([](const Point& p) { return p.values[0]; });
  EXPECT_THAT(tuning.choice.value().values, ElementsAre(0));
  EXPECT_EQ(tuning.fault, TuningFault::kNone);
}

TEST_F(Tuner, BacksAwayFromRatesThatDiverge) {
  for (const double cliff : {0.7, 0.2, -2.4}) {
    const Tuning tuning = TuneOn(
        [&](const Point& p) { return Octaves(p) > cliff ? NAN : std::pow(Octaves(p) - cliff, 2); });
    EXPECT_THAT(Octaves(tuning.choice.value()), DoubleNear(cliff - 0.35, 0.35)) << cliff;
    EXPECT_EQ(tuning.fault, TuningFault::kNone);
  }
}

TEST_F(Tuner, TunesEachKindAndChoosesTheBest) {
  problem.lattice.kinds = 3;
  const Tuning tuning = TuneOn([](const Point& p) {
    return p.kind == 1 ? std::pow(Octaves(p) - 4, 2) - 1 : std::pow(Octaves(p), 2);
  });
  EXPECT_EQ(tuning.choice.value(), (Point{1, {16}}));

  problem.lattice.dimensions = {};
  EXPECT_EQ(TuneOn([](const Point& p) { return p.kind == 2 ? 0 : 1; }).choice, Point{2});
}

TEST_F(Tuner, AWholeNumberStaysOnItsLattice) {
  problem.lattice.dimensions[0].is_continuous = false;
  const Tuning tuning = TuneOn([](const Point& p) { return std::pow(Octaves(p) - 1.4, 2); });
  for (const TuningRun& run : tuning.runs) EXPECT_EQ(run.point, problem.lattice.Nearest(run.point));
  EXPECT_THAT(tuning.choice.value().values, ElementsAre(2));
  EXPECT_LT(tuning.error, 1e-3);
}

TEST_F(Tuner, AnEarlierChoiceStandsUnlessItIsClearlyWorse) {
  const Surface bowl = [](const Point& p) { return std::pow(Octaves(p), 2); };
  problem.earlier_choice = Point{0, {1.01}};
  EXPECT_EQ(TuneOn(bowl, 0.01).choice, problem.earlier_choice);
  problem.earlier_choice = Point{0, {1.5}};
  EXPECT_NE(TuneOn(bowl, 0.01).choice, problem.earlier_choice);
}

TEST_F(Tuner, TheListedCandidatesAloneStillShowWhatTheirChoiceCosts) {
  problem = {.lattice = {{Doublings(3, 0)}}, .is_listed_only = true};
  const Tuning tuning = TuneOn([](const Point& p) { return std::pow(Octaves(p) - 0.4, 2); });
  EXPECT_EQ(tuning.runs.size(), 3);
  EXPECT_THAT(tuning.choice.value().values, ElementsAre(1));
  EXPECT_NEAR(tuning.error, 0.4 * 0.4, 0.01);
}

TEST_F(Tuner, TheErrorIsInTheDecidingMetricsUnits) {
  problem = {.lattice = {{Doublings(3, 0)}}, .is_listed_only = true};
  const Tuning tuning = Tune(problem, [](const TuningRun& run) {
    const double loss = 1 + std::pow(Octaves(run.point) - 0.4, 2);
    return Observation{Health::kStable, loss, -100 * loss};
  });
  EXPECT_NEAR(tuning.error, 100 * 0.4 * 0.4, 0.01);
}

// As a study does it: each replay sees the runs that the earlier ones asked for. The surfaces are
// noise and cliffs, which no bowl fits.
TEST_F(Tuner, RoundsOnlyAddRunsAndKeepToTheirBound) {
  for (int trial = 0; trial < 40; ++trial) {
    problem = {
        .lattice = {std::vector(trial % 3, Doublings(2 + trial % 2, 2)), 1UL + trial % 5 / 3},
        .seeds = 1UL + trial % 7 / 5};
    std::map<std::pair<Point, std::size_t>, Observation> done;
    Tuning tuning;
    while (!tuning.choice) {
      const std::size_t before = done.size();
      tuning = Tune(problem, [&](const TuningRun& run) {
        const auto found = done.find({run.point, run.seed});
        return found == done.end() ? std::nullopt : std::optional(found->second);
      });
      for (const TuningRun& run : tuning.runs) {
        const double loss = Normal();
        const Health health = loss > 1.5   ? Health::kDiverged
                              : loss > 1.2 ? Health::kUnstable
                                           : Health::kStable;
        done.try_emplace({run.point, run.seed}, health, loss, loss);
      }
      ASSERT_EQ(done.size(), tuning.runs.size()) << trial;
      ASSERT_TRUE(tuning.choice || done.size() > before) << trial;
    }
    EXPECT_LE(tuning.runs.size(), MostTuningRuns(problem)) << trial;
    EXPECT_TRUE(std::isfinite(tuning.error)) << trial;
  }
}

// docs/results/controls.md has the table that this prints. Two equally good activations, whose best
// settings lie anywhere within a doubling of the grid's middle, are tuned and then compared on 20
// seeds.
class FalseVerdicts : public Tuner {
 protected:
  struct Rates {
    double runs = 0;
    double false_verdicts = 0;
    double without_the_error = 0;
    double power = 0;  // at 1.5 standard deviations of the difference
  };

  // The curvature is what a doubling costs, in standard deviations of a run. A skewed loss rises
  // about twice as much in a doubling as in a halving. A second setting acts as an input gain does:
  // the loss is steep below its best, and has a plateau above.
  Rates Simulate(double curvature, bool is_skewed, int tunings) {
    constexpr int kComparisons = 6000;
    Rates rates;
    std::vector<std::pair<double, double>> tuned;  // each one's true regret, and its stated error
    for (int i = 0; i < tunings; ++i) {
      std::uniform_real_distribution<double> uniform(-1, 1);
      const std::array best = {uniform(random), uniform(random)};
      const Surface surface = [&](const Point& p) {
        const double x = Octaves(p) - best[0];
        const double y = p.values.size() > 1 ? Octaves(p, 1) - best[1] : 0;
        const double by_gain = y < 0 ? y * y * (1 - 0.3 * y) : -std::expm1(-y * y / 2);
        return curvature * (by_gain / 2 + (is_skewed ? 2 * (std::expm1(x) - x) : x * x));
      };
      const Tuning tuning = TuneOn(surface, 1);
      rates.runs += static_cast<double>(tuning.runs.size()) / tunings;
      if (tuning.fault == TuningFault::kNone)
        tuned.emplace_back(surface(tuning.choice.value()), tuning.error);
    }
    for (int i = 0; i < kComparisons; ++i) {
      const auto [regret, error] = tuned[random() % tuned.size()];
      const auto [baseline_regret, baseline_error] = tuned[random() % tuned.size()];
      std::vector<double> differences(20);
      for (double& difference : differences)
        difference = regret - baseline_regret + Normal() - Normal();
      const auto share_decided = [&](double effect, double tuning_error) {
        std::vector<Pair> pairs;
        for (const double difference : differences)
          pairs.push_back({difference + effect, 0, 0, tuning_error});
        return Judge(pairs, -1, kSignificance, 0).verdict == Verdict::kInconclusive
                   ? 0
                   : 1.0 / kComparisons;
      };
      rates.false_verdicts += share_decided(0, std::hypot(error, baseline_error));
      rates.without_the_error += share_decided(0, 0);
      rates.power += share_decided(1.5 * std::numbers::sqrt2, std::hypot(error, baseline_error));
    }
    std::cout << absl::StrFormat(
        "%d tuned, curvature %g%s: %.0f runs; false %.1f%%, or %.1f%% without the error; power "
        "%.0f%%\n",
        problem.lattice.dimensions.size(), curvature, is_skewed ? ", skewed" : "", rates.runs,
        100 * rates.false_verdicts, 100 * rates.without_the_error, 100 * rates.power);
    return rates;
  }

  static constexpr std::array kCurvatures = {0.1, 0.25, 1.0, 4.0, 30.0};
};

TEST_F(FalseVerdicts, AreRareWithOneTunedSetting) {
  problem.lattice.dimensions = {Doublings(5)};
  for (const double curvature : kCurvatures) {
    for (const bool is_skewed : {false, true}) {
      const Rates rates = Simulate(curvature, is_skewed, 300);
      EXPECT_LE(rates.false_verdicts, 0.06);
      EXPECT_GT(rates.power, curvature < 1 ? 0.65 : 0.9);
    }
  }
}

TEST_F(FalseVerdicts, AreRareWithTwoTunedSettings) {
  problem.lattice.dimensions = {Doublings(3), Doublings(3)};
  for (const double curvature : kCurvatures)
    EXPECT_LE(Simulate(curvature, /*is_skewed=*/true, 600).false_verdicts, 0.06);
}

// The control: the best score on one seed, with no allowance for it, fails this simulation.
TEST_F(FalseVerdicts, AreCommonIfTheChoiceIsTakenOnTrust) {
  problem = {.lattice = {{Doublings(5, 0)}}, .is_listed_only = true, .other_residuals = {19, 19}};
  const Rates rates = Simulate(1, /*is_skewed=*/false, 400);
  EXPECT_GT(rates.without_the_error, 0.2);
  EXPECT_LE(rates.false_verdicts, 0.06);
}

}  // namespace
}  // namespace uelu::statistics
