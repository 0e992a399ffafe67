#include "sdk/statistics/student.hpp"

#include <gmock/gmock.h>

#include <cmath>

namespace uelu::statistics {
namespace {

using ::testing::DoubleEq;
using ::testing::ElementsAre;

TEST(Statistics, MatchesStudentsSleepData) {
  const std::vector<double> gains = {1.2, 2.4, 1.3, 1.3, 0.0, 1.0, 1.8, 0.8, 4.6, 1.4};
  const Summary summary = Summarize(gains);
  EXPECT_DOUBLE_EQ(summary.mean, 1.58);
  EXPECT_NEAR(summary.sd, std::sqrt(1.3616), 1e-12);
  const TTest test = TestDifferences(summary).value();
  EXPECT_NEAR(test.p, 0.00283289, 1e-8);
  EXPECT_NEAR(IntervalOf(summary).low, 0.7001142, 1e-7);
  EXPECT_NEAR(IntervalOf(summary).high, 2.4598858, 1e-7);
}

TEST(Statistics, HasNoTestWithoutSpread) {
  for (const std::vector<double>& differences :
       std::vector<std::vector<double>>{{}, {0.3}, {0, 0, 0}, {0.52 - 0.51, 0.31 - 0.30}}) {
    EXPECT_FALSE(TestDifferences(Summarize(differences)));
  }
}

TEST(Statistics, HolmKeepsTheOrderAndStopsAtOne) {
  EXPECT_THAT(AdjustByHolm(std::vector{0.04, 0.01, 0.03, 0.6, 0.7}),
              ElementsAre(DoubleEq(0.12), DoubleEq(0.05), DoubleEq(0.12), 1, 1));
}

TEST(Statistics, SeedsNeededAreThoseOfPowerTables) {
  EXPECT_EQ(SeedsNeeded(0.2, 0.05), 199);
  EXPECT_EQ(SeedsNeeded(0.5, 0.05), 34);
  EXPECT_EQ(SeedsNeeded(0.8, 0.05), 15);
  EXPECT_EQ(SeedsNeeded(0.5, 0.01), 51);
  EXPECT_EQ(SeedsNeeded(1e9, 0.05), 2);
  EXPECT_EQ(SeedsNeeded(0, 0.05), std::nullopt);
}

TEST(Statistics, SeedsNeededFallAsTheEffectGrows) {
  for (const double alpha : {0.05, 1e-5}) {
    std::int64_t previous = 2'000'000;
    for (int step = 0; step < 40; ++step) {
      const std::int64_t seeds = SeedsNeeded(0.006 * std::pow(1.5, step), alpha).value();
      EXPECT_LE(seeds, previous);
      previous = seeds;
    }
  }
}

}  // namespace
}  // namespace uelu::statistics
