#include "host/terminal/meter.hpp"

#include <gtest/gtest.h>

namespace uelu::host {
namespace {

// A run of 10,000 steps, each of half a second.
struct Training {
  void Take(int steps) {
    for (int i = 0; i < steps; ++i)
      meter.Update({"training", "step", ++step, 10'000, 2}, now += 0.5);
  }

  Meter meter{};
  std::int64_t step = 0;
  double now = 0;
};

TEST(Meter, SoonForgetsTheEvaluationAfterTheFirstStep) {
  Training run;
  run.Take(1);
  run.now += 20;
  run.Take(3);
  EXPECT_EQ(run.meter.Describe(),
            "training step 4/10000, loss 2.0000, 2.00 step/s, 1 h 23 min left");
}

TEST(Meter, TheFirstLineOfALogHasTheRightSpeed) {
  Training run;
  run.Take(1);
  run.now += 20;
  while (!run.meter.LineIsDue(run.now)) run.Take(1);
  EXPECT_EQ(run.meter.SecondsLeft(), 9997 * 0.5);
}

TEST(Meter, AllowsForRegularEvaluations) {
  Training run;
  for (int i = 0; i < 10; ++i) {
    run.now += 25;
    run.Take(500);
  }
  EXPECT_NEAR(*run.meter.SecondsLeft(), 5000 * 0.55, 5000 * 0.02);
}

TEST(Meter, ForgetsAPauseLateInARun) {
  Training run;
  run.Take(6000);
  run.now += 3600;
  run.Take(1300);
  EXPECT_EQ(run.meter.SecondsLeft(), 2700 * 0.5);
}

TEST(Meter, CountsOnlyTheStepsSinceAResume) {
  Training run{.step = 9000};
  run.Take(1);
  EXPECT_EQ(run.meter.SecondsLeft(), std::nullopt);
  run.Take(1);
  EXPECT_EQ(run.meter.SecondsLeft(), 998 * 0.5);
}

}  // namespace
}  // namespace uelu::host
