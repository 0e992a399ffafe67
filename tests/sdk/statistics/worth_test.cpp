#include "sdk/statistics/worth.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <iostream>
#include <random>

namespace uelu::statistics {
namespace {

using LengthSeeds = std::vector<std::vector<LengthScore>>;

// Minus a loss that is 1.6 at a length of 1, and falls by 0.2 there for a factor of e.
double PowerLawScore(double length, double exponent) {
  return -1.6 - 0.2 * (std::pow(length, -exponent) - 1) / exponent;
}

LengthSeeds ExactRuns(const std::vector<double>& lengths, double exponent) {
  LengthSeeds seeds(3);
  for (std::size_t seed = 0; seed < seeds.size(); ++seed) {
    for (const double length : lengths)
      seeds[seed].push_back({length, PowerLawScore(length, exponent) + static_cast<double>(seed)});
  }
  return seeds;
}

// The lead of an arm that needs `ratio` of the baseline's steps.
Estimate ExactLead(double ratio, double exponent) {
  const double lead = PowerLawScore(1 / ratio, exponent) - PowerLawScore(1, exponent);
  return {lead, {lead, lead}};
}

TEST(Worth, RecoversAKnownRatioFromAPowerLaw) {
  for (const double exponent : {0.1, 0.5, 1.0}) {
    const LengthCurve curve = LengthCurve::Fit(ExactRuns({0.5, 0.75, 1}, exponent)).value();
    for (const double ratio : {0.6, 0.93, 1.0, 1.5, 3.0}) {
      const Estimate found = curve.ComputeRatio(ExactLead(ratio, exponent)).value();
      for (const double value : {found.value, found.interval.low, found.interval.high})
        EXPECT_NEAR(value, ratio, 1e-5) << exponent;
    }
  }
}

TEST(Worth, TwoLengthsLeaveTheExponentOpen) {
  for (const double exponent : {0.05, 0.95}) {
    const LengthCurve curve = LengthCurve::Fit(ExactRuns({0.5, 1}, exponent)).value();
    const Interval found = curve.ComputeRatio(ExactLead(0.9, exponent)).value().interval;
    EXPECT_LT(found.low, 0.9);
    EXPECT_GT(found.high, 0.9);
    // The slopes at exponents of 0 and 1 are in a ratio of 1 / ln 2, and the bend adds a tenth.
    EXPECT_NEAR(std::log(found.low) / std::log(found.high), 1.1 / std::log(2), 0.08);
  }
}

TEST(Worth, ExcludesOneExactlyWhereTheLeadExcludesZero) {
  const LengthCurve curve = LengthCurve::Fit(ExactRuns({0.5, 1}, 0.5)).value();
  EXPECT_LT(curve.ComputeRatio({0.01, {1e-6, 0.02}}).value().interval.high, 1);
  EXPECT_GT(curve.ComputeRatio({0.01, {-1e-6, 0.02}}).value().interval.high, 1);
}

TEST(Worth, GivesNoneFarOutOrFromACurveThatDoesNotImprove) {
  LengthSeeds seeds = ExactRuns({0.5, 0.75, 1}, 1);
  const LengthCurve curve = LengthCurve::Fit(seeds).value();
  EXPECT_FALSE(curve.ComputeRatio(ExactLead(0.45, 1)));
  EXPECT_FALSE(curve.ComputeRatio(ExactLead(4.5, 1)));
  EXPECT_FALSE(curve.ComputeRatio({0.01, {0, 5}}));  // more than the curve ever gains

  seeds[0][0].score += 1;
  EXPECT_FALSE(LengthCurve::Fit(seeds).value().Improves());
  EXPECT_FALSE(LengthCurve::Fit(seeds).value().ComputeRatio(ExactLead(0.9, 1)));
  seeds.resize(1);
  EXPECT_FALSE(LengthCurve::Fit(seeds));
  EXPECT_FALSE(LengthCurve::Fit(ExactRuns({1, 1}, 1)));
}

// Three seeds have other lengths, and eight are compared. As in a study, the baseline's full runs
// serve both the curve and the difference.
TEST(Worth, TheIntervalsCoverTheTruth) {
  constexpr int kTrials = 400;
  constexpr double kSlower = 1.1;
  std::mt19937_64 random(1);
  std::normal_distribution<double> normal;
  const auto noise = [&] { return 0.003 * normal(random); };
  for (const auto& [exponent, ratio] :
       {std::pair{0.1, 0.8}, {0.5, 0.93}, {0.9, 0.8}, {0.5, 1.0}, {0.5, 1.4}}) {
    int by_steps = 0;
    int by_time = 0;
    double width = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
      LengthSeeds seeds = ExactRuns({0.5, 0.75, 1}, exponent);
      std::vector<double> leads;
      std::vector<double> log_times;
      for (std::size_t seed = 0; seed < 8; ++seed) {
        const double luck = noise();
        leads.push_back(ExactLead(ratio, exponent).value + noise() - luck);
        log_times.push_back(std::log(kSlower) + 10 * noise());
        if (seed >= seeds.size()) continue;
        for (LengthScore& run : seeds[seed]) run.score += run.length == 1 ? luck : noise();
      }
      const Summary lead = Summarize(leads);
      const Summary time = Summarize(log_times);
      const Estimate steps =
          LengthCurve::Fit(seeds).value().ComputeRatio({lead.mean, IntervalOf(lead)}).value();
      const Interval timed =
          Product(steps, {std::exp(time.mean),
                          {std::exp(IntervalOf(time).low), std::exp(IntervalOf(time).high)}})
              .interval;
      by_steps += steps.interval.low < ratio && ratio < steps.interval.high ? 1 : 0;
      by_time += timed.low < kSlower * ratio && kSlower * ratio < timed.high ? 1 : 0;
      width += (steps.interval.high - steps.interval.low) / kTrials;
    }
    std::cout << "Exponent " << exponent << ", ratio " << ratio << ": of " << kTrials << ", "
              << by_steps << " covered by steps and " << by_time << " by time; mean width " << width
              << "\n";
    EXPECT_GE(by_steps, 0.93 * kTrials);  // 95%, less two standard errors of this simulation
    EXPECT_GE(by_time, 0.93 * kTrials);
    EXPECT_LT(width, 0.15 * ratio);  // it must not cover by being vague
  }
}

}  // namespace
}  // namespace uelu::statistics
