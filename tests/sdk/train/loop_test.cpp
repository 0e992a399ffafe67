// The loop, with a learner that has no layers and no back end.
#include "sdk/train/loop.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "tests/support/places.hpp"
#include "tests/support/recording_host.hpp"

namespace uelu::train {
namespace {

// Its one weight moves by the learning rate at each step. Its loss is the distance from 3.
class Walker final : public Learner {
 public:
  Score Differentiate(const Batch&) override { return {std::abs(weight_ - 3), 0, 1}; }
  void Step(double learning_rate) override {
    weight_ += learning_rate;
    ++steps_;
  }
  std::int64_t steps() const override { return steps_; }
  Score Evaluate(const Batch& batch, const Observer&) override { return Differentiate(batch); }

  const Formula& formula() const override { return formula_; }
  void Schedule(std::int64_t, std::int64_t) override {}
  std::vector<SiteState> Sites() const override { return {}; }

  weights::File ExportModel() const override {
    return {{{"weight", {weights::Type::kU8, {1}, {static_cast<char>(weight_)}}}}, {}};
  }
  absl::Status ImportModel(const weights::File& file) override {
    weight_ = file.arrays.at("weight").bytes[0];
    return absl::OkStatus();
  }
  weights::File ExportTraining() const override {
    return {ExportModel().arrays, {{"steps", std::to_string(steps_)}}};
  }
  absl::Status ImportTraining(const weights::File& file) override {
    steps_ = std::stoi(file.metadata.at("steps"));
    return ImportModel(file);
  }

 private:
  Formula formula_;
  double weight_ = 0;
  std::int64_t steps_ = 0;
};

class FiveSteps final : public Task {
 public:
  const Dataset& dataset() const override { return dataset_; }
  Recipe recipe() const override { return {}; }
  std::int64_t steps() const override { return 5; }
  Batch TrainingBatch(std::int64_t) const override { return {}; }
  double LearningRate(std::int64_t) const override { return 1; }
  Tick TickOf(std::int64_t step) const override { return {step, steps()}; }
  bool EvaluatesAfter(std::int64_t) const override { return true; }
  Evaluation Evaluate(std::int64_t step, const Score&, const Scorer& score) const override {
    const double loss = score(HistogramBatches()).loss;
    return {{{"loss", loss}}, -loss, {{"best_step", step}}};
  }
  bool SecondsAccumulate() const override { return true; }
  Row FinalScores(const Scorer& score) const override {
    return {{"loss", score(HistogramBatches()).loss}};
  }
  Batches HistogramBatches() const override {
    return {1, [](std::int64_t) { return Batch{}; }};
  }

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

}  // namespace
}  // namespace uelu::train
