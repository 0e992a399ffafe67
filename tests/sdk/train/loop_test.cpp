// The loop, with a learner that has one weight and no layers.
#include "sdk/train/loop/loop.hpp"

#include <ATen/ops/zeros.h>
#include <gmock/gmock.h>

#include <cmath>

#include "sdk/base/status.hpp"
#include "sdk/train/loop/resume.hpp"
#include "tests/sdk/formula/formulas.hpp"
#include "tests/sdk/train/learners.hpp"
#include "tests/support/places.hpp"
#include "tests/support/recording_host.hpp"

namespace uelu::train {
namespace {

// The gradient is constant, so AdamW moves its one weight by the learning rate at each step. Its
// loss is the number of whole steps that the weight is from 3.
class Walker final : public Learner {
 public:
  Walker() : Learner(formula::Parsed("z"), testing::Reference(), {}, /*seed=*/1) {
    Start(/*positions=*/1);
  }

 private:
  Score ScorePart(const Pass& pass, const Batch&, double gradient_scale) override {
    if (gradient_scale != 0) pass[weight_].neg().backward();
    return {std::abs(std::round(pass[weight_].item<double>()) - 3), 0, 1};
  }

  Weight weight_ = blueprint_.Declare({"weight", {}, Init::Constant(0)});
};

Batch OneSample(std::int64_t /*index*/) { return {at::zeros({1}), at::zeros({1})}; }

class FiveSteps final : public Task {
 public:
  const Dataset& dataset() const override { return dataset_; }
  Recipe recipe() const override { return {}; }
  std::int64_t steps() const override { return 5; }
  Batch TrainingBatch(std::int64_t step) const override { return OneSample(step); }
  double LearningRate(std::int64_t) const override { return 1; }
  Tick TickOf(std::int64_t step) const override { return {step, steps()}; }
  bool EvaluatesAfter(std::int64_t) const override { return true; }
  Evaluation Evaluate(std::int64_t step, const Score&, const Scorer& score) const override {
    const double loss = score(ProbeBatches()).loss;
    return {{{"loss", loss}}, -loss, {{"best_step", step}}};
  }
  bool SecondsAccumulate() const override { return true; }
  Row FinalScores(const Scorer& score) const override {
    return {{"loss", score(ProbeBatches()).loss}};
  }
  Batches ProbeBatches() const override { return {1, OneSample}; }

 private:
  Dataset dataset_;
};

void ExpectTheWholeWalk(const testing::RecordingHost& recording) {
  const Table& curve = recording.tables.at(UELU_TABLE_CURVE);
  std::vector<double> losses(curve.rows());
  for (std::size_t row = 0; row < curve.rows(); ++row)
    losses[row] = curve.At(row, "loss").value_or(-1);
  EXPECT_THAT(losses, ::testing::ElementsAre(2, 1, 0, 1, 2));
  EXPECT_EQ(recording.tables.at(UELU_TABLE_FINAL).At(0, "best_step"), 3);
  EXPECT_EQ(recording.tables.at(UELU_TABLE_FINAL).At(0, "loss"), 0);
}

TEST(Loop, ScoresAnyLearnersBestCheckpointWhereverItWasInterrupted) {
  for (int stop = 1; stop <= 12; ++stop) {
    SCOPED_TRACE(stop);
    const testing::ScratchDir dir;
    const Request request{.path = dir.path()};
    testing::RecordingHost first, second;
    first.should_stop = [pauses = 0, stop]() mutable { return ++pauses == stop; };
    Walker interrupted, resumed;
    EXPECT_THROW(Train(FiveSteps(), interrupted, request, first.host()), Interrupted);
    Train(FiveSteps(), resumed, request, second.host());
    ExpectTheWholeWalk(second);
  }
}

struct Resuming : ::testing::Test {
  Resuming() {
    testing::RecordingHost first;
    first.identity = {{"uelu.seed", "7"}};
    first.should_stop = [pauses = 0]() mutable { return ++pauses == 6; };
    EXPECT_THROW(Train(FiveSteps(), walker, request, first.host()), Interrupted);
  }

  absl::StatusOr<std::optional<Journal>> Load() {
    return LoadResumePoint(dir.path(), walker, recording.host());
  }

  testing::ScratchDir dir;
  Request request{.path = dir.path(), .checkpoint_seconds = 0};
  testing::RecordingHost recording;
  Walker walker;
};

TEST_F(Resuming, ACheckpointHasItsTrialsIdentity) {
  EXPECT_EQ(OrThrow(weights::Read(dir / "resume-latest.safetensors")).metadata.at("uelu.seed"),
            "7");
}

TEST_F(Resuming, KeepsACheckpointThatCannotBeReadJustNow) {
  const std::filesystem::path latest = dir / "resume-latest.safetensors";
  std::filesystem::rename(latest, dir / "away");
  std::filesystem::create_symlink(latest, latest);  // which not even root can read
  EXPECT_TRUE(absl::IsUnavailable(Load().status()));
  EXPECT_TRUE(std::filesystem::is_symlink(latest));
  std::filesystem::rename(dir / "away", latest);
  EXPECT_TRUE(Load().value());
}

TEST_F(Resuming, TakesAJournalLargerThanASafetensorsHeader) {
  Journal journal;
  journal.rows.assign(101, {UELU_TABLE_CURVE, {{std::string(1'000'000, 'x'), 1}}});
  OrThrow(SaveResumePoint(dir.path(), walker, journal, recording.host()));
  EXPECT_EQ(Load().value().value_or(Journal{}).rows.size(), 101);
}

}  // namespace
}  // namespace uelu::train
