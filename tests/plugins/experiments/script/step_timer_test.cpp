// A script's time per step, from made-up times of arrival.
#include "plugins/experiments/script/step_timer.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <functional>

namespace uelu::script {
namespace {

// A line for each step from `first` to `last`. It is -1 if the timer gives no figure.
double TimeOfLines(int first, int last, const std::function<double(int)>& arrival_of) {
  StepTimer timer;
  for (int step = first; step <= last; ++step)
    timer.Note("step", {static_cast<double>(step), arrival_of(step)});
  return timer.SecondsPerStep().value_or(-1);
}

TEST(StepTimer, LeavesOutStartingUpCompilingAndEvaluating) {
  const auto arrival_of = [](int step) {
    const int evaluations = step / 250;
    return 30 + (step > 0 ? 60 : 0) + 0.1 * step + 10 * evaluations;
  };
  EXPECT_NEAR(TimeOfLines(0, 2000, arrival_of), 0.1, 1e-9);
  EXPECT_NEAR(TimeOfLines(0, 2, [](int step) { return 3 + (step > 0 ? 9 : 0) + step; }), 1, 1e-9);
  EXPECT_EQ(TimeOfLines(0, 1, [](int step) { return 3 + 10 * step; }), -1);
}

TEST(StepTimer, TimesStepsThatAreFasterThanItsWindows) {
  EXPECT_NEAR(TimeOfLines(1, 5000, [](int step) { return 2 + 1e-4 * step; }), 1e-4, 1e-12);
}

TEST(StepTimer, SeesThroughABufferThatIsFlushedWheneverItIsFull) {
  const auto flushed = [](int step) {
    const int at = std::min(430, (step + 99) / 100 * 100);
    return 5 + 0.1 * at + 1e-6 * (step - at);
  };
  EXPECT_NEAR(TimeOfLines(1, 430, flushed), 0.1, 1e-9);
}

TEST(StepTimer, GivesNoFigureForRowsThatWerePrintedAfterTheirSteps) {
  EXPECT_EQ(TimeOfLines(1, 50, [](int step) { return 60 + 1e-5 * step; }), -1);
  EXPECT_EQ(TimeOfLines(1, 20000, [](int step) { return 60 + 1e-4 * step; }), -1);
  const auto in_two_halves = [](int step) { return (step > 10000 ? 60 : 30) + 2e-4 * step; };
  EXPECT_EQ(TimeOfLines(1, 20000, in_two_halves), -1);
}

TEST(StepTimer, TimesAResumedAttemptFromItsOwnSteps) {
  const auto arrival_of = [](int step) { return 5 + 0.1 * std::max(0, step - 900); };
  EXPECT_NEAR(TimeOfLines(901, 1000, arrival_of), 0.1, 1e-9);
  EXPECT_NEAR(TimeOfLines(1, 1000, arrival_of), 0.1, 1e-9);  // It prints its history first.
}

TEST(StepTimer, GoesByTheFinestCounterAndTheFirstLineOfEachCount) {
  StepTimer timer;
  for (int i = 1; i <= 30; ++i) {
    const auto count = static_cast<double>(i);
    timer.Note("iter", {count, count});
    timer.Note("iter", {count, count + 0.5});
    if (i % 10 == 0) timer.Note("epoch", {count / 10, count + 0.5});
  }
  EXPECT_EQ(timer.SecondsPerStep(), 1);
}

}  // namespace
}  // namespace uelu::script
