#include "sdk/statistics/tuning.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "sdk/statistics/outcome.hpp"

namespace uelu::statistics {
namespace {

constexpr std::uint32_t kDecidingLoss = UELU_METRIC_LOWER_IS_BETTER | UELU_METRIC_PRIMARY;

Schema SchemaWith(std::vector<Metric> final_metrics, std::uint32_t curve_flags = kDecidingLoss) {
  return {"step", "Step", "curve.csv", {{"held_out", "", curve_flags}}, std::move(final_metrics)};
}

RunResult RunAlong(const std::vector<double>& curve, const Row& final = {{"test_loss", 1}}) {
  RunResult run{
      .seed = 101, .status = UELU_RUN_DONE, .tables = {{UELU_TABLE_CURVE}, {UELU_TABLE_FINAL}}};
  for (const double value : curve)
    run.tables[0].Append({{"step", run.tables[0].rows() + 1}, {"held_out", value}});
  run.tables[1].Append(final);
  return run;
}

TEST(Stability, ARunIsUnstableOnlyIfItEndsFarFromItsBest) {
  const Schema loss = SchemaWith({{"test_loss", "", kDecidingLoss}});
  EXPECT_EQ(HealthOf(RunAlong({4.2, 2.5, 60}), loss), Health::kUnstable);
  EXPECT_EQ(HealthOf(RunAlong({4.2, 9}), loss), Health::kUnstable);
  EXPECT_EQ(HealthOf(RunAlong({4.2, 1.5, NAN}), loss), Health::kUnstable);
  EXPECT_EQ(HealthOf(RunAlong({4.2, 1.5, 1.8}), loss), Health::kStable);  // it overfits a little
  EXPECT_EQ(HealthOf(RunAlong({0.5, 0.001, 0.003}), loss), Health::kStable);  // noise near 0
  EXPECT_EQ(HealthOf(RunAlong({4.2, 60, 1.5}), loss), Health::kStable);       // it recovered
  EXPECT_EQ(HealthOf(RunAlong({}, {{"test_loss", INFINITY}}), loss), Health::kDiverged);
  EXPECT_EQ(HealthOf({.status = UELU_RUN_FAILED}, loss), std::nullopt);

  const Schema accuracy = SchemaWith({}, UELU_METRIC_HIGHER_IS_BETTER | UELU_METRIC_PRIMARY);
  EXPECT_EQ(HealthOf(RunAlong({0.15, 0.5, 0.01}), accuracy), Health::kUnstable);
  EXPECT_EQ(HealthOf(RunAlong({0.15, 0.5, 0.47}), accuracy), Health::kStable);
}

TEST(Tuning, ScoresByValidationAndNeverByTheTest) {
  const Metric test{"test_loss", "", kDecidingLoss};
  const Metric validation{"best_val_loss", "", UELU_METRIC_LOWER_IS_BETTER};
  EXPECT_EQ(
      TuningMetricOf(SchemaWith({test, {"interval", "", kDecidingLoss}, validation})).metric.name,
      "best_val_loss");
  EXPECT_TRUE(HasTestSplit(SchemaWith({test, validation})));
  EXPECT_FALSE(HasTestSplit(SchemaWith({validation})));
  EXPECT_EQ(TuningMetricOf(SchemaWith({test})).metric.name, "held_out");
}

TEST(Tuning, ADeclaredValidationMetricWinsOverAnyName) {
  const Schema schema =
      SchemaWith({{"val_accuracy", "", UELU_METRIC_HIGHER_IS_BETTER | UELU_METRIC_PRIMARY},
                  {"dev", "", UELU_METRIC_LOWER_IS_BETTER | UELU_METRIC_VALIDATION}});
  EXPECT_EQ(TuningScoreOf(RunAlong({4, 3}, {{"val_accuracy", 0.5}, {"dev", 7}}), schema), 7);
}

TEST(Tuning, AnEdgeIsWhereTheArmsOwnCandidatesCouldGoOn) {
  const auto is_at_edge = [](double chosen, const std::vector<double>& tried) {
    ExperimentResults experiment{.name = "", .design = {.tuned = {"x"}}};
    const Arm arm{.name = "arm", .tuned = {{Value::Number("x", chosen)}}};
    for (const double x : tried) {
      experiment.candidates.push_back(
          {.name = "", .settings = {{Value::Number("x", x)}}, .arms = {arm}});
    }
    experiment.candidates.push_back(
        {.name = "of another arm", .settings = {{Value::Number("x", 9)}}});
    return IsAtTheEdge(experiment, arm);
  };
  EXPECT_TRUE(is_at_edge(1, {2, 1, 4}));
  EXPECT_TRUE(is_at_edge(4, {2, 1, 4}));
  EXPECT_FALSE(is_at_edge(2, {2, 1, 4}));
  EXPECT_FALSE(is_at_edge(0, {0, 0.1}));  // as for dropout
  EXPECT_FALSE(is_at_edge(1, {1}));
}

TEST(Tuning, ReadsTheCurveAtTheScoredCheckpoint) {
  const Schema schema = SchemaWith({{"test_loss", "", kDecidingLoss}});
  EXPECT_EQ(ObservationOf(RunAlong({4, 2.0, 2.2}, {{"test_loss", 0}}), schema).value().loss, 2.2);
  EXPECT_EQ(ObservationOf(RunAlong({4, 2.0, 2.2}, {{"best_step", 2}}), schema).value().loss, 2.0);
  EXPECT_FALSE(ObservationOf({.seed = 101, .status = UELU_RUN_FAILED}, schema));
}

TEST(Tuning, AScoreOfWhichMoreIsBetterIsNegated) {
  const Schema schema = SchemaWith({{"val_accuracy", "", UELU_METRIC_HIGHER_IS_BETTER}});
  EXPECT_EQ(ObservationOf(RunAlong({}, {{"val_accuracy", 0.5}}), schema).value().loss, -0.5);
}

}  // namespace
}  // namespace uelu::statistics
