// What the figures show. documents_test.cpp draws them.
#include "plugins/reporters/figures/figures.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "plugins/reporters/figures/fonts.hpp"
#include "plugins/reporters/figures/scale.hpp"
#include "tests/plugins/reporters/reporter_fixture.hpp"

namespace uelu::reporters {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::HasSubstr;

auto IsPoint(double x, double y, double low, double high) {
  return FieldsAre(DoubleNear(x, 1e-3), DoubleNear(y, 1e-3), DoubleNear(low, 1e-3),
                   DoubleNear(high, 1e-3));
}

class FiguresTest : public ::testing::Test {
 protected:
  Figure Named(const std::string& name) const {
    const Figures figures = FiguresOf(Analyze(request));
    return figures.at(std::ranges::find(figures, name, &Figure::name) - figures.begin());
  }

  ReportRequest request{Settings::Defaults(SharedSettings()), {testing::RichExperiment("toy")}};
};

TEST_F(FiguresTest, ANewKindOfExperimentGetsThemAll) {
  request.experiments[0].dataset.flags = UELU_DATASET_SYNTHETIC;
  std::vector<std::string> names;
  for (const Figure& figure : FiguresOf(Analyze(request))) {
    names.push_back(figure.name);
    EXPECT_THAT(figure.title, HasSubstr("[synthetic data]"));
  }
  EXPECT_THAT(
      names, ElementsAre("paired_differences", "activations", "uelu_region_occupancy", "toy_score",
                         "toy_wall_clock", "toy_sweep_gate", "toy_learned_width",
                         "toy_learned_width_by_site", "toy_regions_by_site", "toy_preactivations"));
}

TEST_F(FiguresTest, ACurveIsTheMeanInABandOfOneSd) {
  const double risen = 1 - std::exp(-0.4);
  const double sd = 1;  // of 50, 51 and 52
  EXPECT_THAT(Named("toy_score").panels[0].series[0].points[0],
              IsPoint(1, 51 * risen, (51 - sd) * risen, (51 + sd) * risen));
}

TEST_F(FiguresTest, TimeAddsUpUnlessItIsCumulative) {
  EXPECT_NEAR(Named("toy_wall_clock").panels[0].series[0].points.back().x, 12 * 1.51, 1e-9);
  request.experiments[0].schema.curve_metrics[1].flags = UELU_METRIC_CUMULATIVE;
  EXPECT_NEAR(Named("toy_wall_clock").panels[0].series[0].points.back().x, 1.51, 1e-9);
}

TEST_F(FiguresTest, TheForestAndTheSweepHaveStudentIntervals) {
  // by_layer differs by 3, 2 and 1 points. With two degrees of freedom, t has a closed form.
  const double level = Analyze(request).at(0).comparisons[6].level.value();
  EXPECT_LT(level, 0.05);
  const double half = (1 - level) * std::sqrt(2 / (level * (2 - level))) / std::sqrt(3);
  EXPECT_THAT(Named("paired_differences").panels[0].series[6].points,
              ElementsAre(IsPoint(2, 6, 2 - half, 2 + half)));
  const Panel sweep = Named("toy_sweep_gate").panels[0];
  EXPECT_THAT(sweep.series[2].points, ElementsAre(IsPoint(1, 53.2, 51.4087, 54.9913)));
  EXPECT_THAT(sweep.y.rules, ElementsAre(DoubleNear(51, 1e-9)));
}

TEST_F(FiguresTest, ASweepOfExperimentsIsDrawnAgainstItsSettingAndTheParameters) {
  request.experiments.clear();
  for (const int width : {16, 64}) {
    const double lead = 1.6 / width;
    ExperimentResults& results = request.experiments.emplace_back(testing::MadeUpExperiment(
        "toy" + std::to_string(width),
        {testing::MadeUpArm("gelu", {0.5, 0.5, 0.5}),
         testing::MadeUpArm("ours", {0.49 + lead, 0.5 + lead, 0.51 + lead})}));
    results.design = {.sweep = "toy", .sweep_setting = "width"};
    results.settings.Set(Value::Integer("width", width));
    results.arms[0].runs[0].facts = {
        Value::Text(UELU_FACT_PARAMETERS, std::to_string(width * width))};
  }
  const Figure figure = Named("toy_sweep_width");
  ASSERT_EQ(figure.panels.size(), 2);
  EXPECT_THAT(figure.panels[0].series.at(1).points,
              ElementsAre(IsPoint(16, 10, 7.5159, 12.4841), IsPoint(64, 2.5, 0.0159, 4.9841)));
  EXPECT_EQ(figure.panels[1].series.at(1).points.back().x, 4096);
}

TEST_F(FiguresTest, TheTuningCurveRingsTheChoice) {
  ExperimentResults& results = request.experiments[0];
  results.design = {.tuned = {"lr"}, .tune_seeds = {1}};
  for (const auto& [lr, score] : {std::pair{4.0, 0.2}, {1.0, 0.3}, {2.0, 0.4}}) {
    results.candidates.push_back(
        testing::MadeUpExperiment("", {testing::MadeUpArm("gelu", {score})}));
    results.candidates.back().settings.Set(Value::Number("lr", lr));
  }
  const auto at = [](double lr, double score) {
    const double y = score * (1 - std::exp(-0.4 * 12));
    return IsPoint(lr, y, y, y);
  };
  const Panel panel = Named("toy_tuning").panels.at(0);
  EXPECT_THAT(panel.series.at(0).points, ElementsAre(at(1, 30), at(2, 40), at(4, 20)));
  EXPECT_THAT(panel.series.at(1).points, ElementsAre(at(2, 40)));
}

TEST_F(FiguresTest, WithoutTitlesTheCaveatStays) {
  request.experiments[0].dataset.flags = UELU_DATASET_SYNTHETIC;
  for (const Figure& figure : FiguresOf(Analyze(request), {.titles = false}))
    EXPECT_EQ(figure.title, "[synthetic data]");
}

TEST_F(FiguresTest, ASweepsCurveHasOnlyArmsThatAreOtherwiseAlike) {
  request.experiments[0].arms.back().formula.parameters[0].weight_decay = false;
  EXPECT_EQ(Named("toy_sweep_gate").panels[0].series[0].points.size(), 2);
  EXPECT_EQ(Named("toy_sweep_gate_2").panels[0].series[0].points.at(0).x, 2);
}

TEST_F(FiguresTest, ActivationsAreDrawnFromTheirFormulas) {
  const Figure figure = Named("activations");
  // At z = 0.75, a gate of width 1.25 is 0.8 open, and its slope is 0.5 + z / 1.25.
  EXPECT_THAT(figure.panels[0].series[7].points[250], IsPoint(0.75, 0.6, 0.6, 0.6));
  EXPECT_THAT(figure.panels[1].series[7].points[250], IsPoint(0.75, 1.1, 1.1, 1.1));
}

TEST_F(FiguresTest, EachSiteHasItsOwnMarks) {
  const Figure learned = Named("toy_learned_width_by_site");
  ASSERT_EQ(learned.panels.size(), 5);  // each site of the arm whose channels differ has its own
  const Point last = learned.panels[4].series.at(0).points.back();
  EXPECT_NEAR(last.high - last.low, 0.12, 1e-9);
  EXPECT_THAT(Named("toy_regions_by_site").panels[0].series[1].points[3], IsPoint(3, 35, 35, 90));

  const Figure histograms = Named("toy_preactivations");
  double area = 0;
  for (const Point& point : histograms.panels[0].series[0].points) area += point.y / 4;
  EXPECT_NEAR(area, 1, 1e-6);
}

TEST(Palette, TwelveArmsShareNoColourOrMarker) {
  std::set<std::string> colours;
  std::set<int> markers;
  for (std::size_t rank = 0; rank < 12; ++rank) {
    colours.insert(ArmStyle(rank).colour);
    markers.insert(ArmStyle(rank).marker);
  }
  EXPECT_EQ(colours.size(), 12);
  EXPECT_EQ(markers.size(), 12);
}

TEST(Fonts, SpellOutWhatTheyLack) {
  EXPECT_EQ(Fonts("gnuplot").Drawable("β é \u0378 🙂"), "β é [U+0378] [U+1F642]");
}

std::vector<std::string> Ticks(const Axis& axis, const std::vector<double>& values) {
  const Scale scale = ChooseScale(axis, values, 5);
  std::vector<std::string> texts;
  texts.reserve(scale.ticks.size());
  for (const auto& tick : scale.ticks) texts.push_back(tick.second);
  return texts;
}

TEST(Scale, TicksAreRound) {
  EXPECT_THAT(Ticks({.integers = true}, {1, 2}), ElementsAre("1", "2"));
  EXPECT_THAT(Ticks({.integers = true}, {1}), ElementsAre("1"));
  EXPECT_THAT(Ticks({.integers = true}, {1, 20}), ElementsAre("5", "10", "15", "20"));
  EXPECT_THAT(Ticks({}, {-0.1, NAN, 0.2, 1e300}),
              ElementsAre("−0.10", "−0.05", "0.00", "0.05", "0.10", "0.15", "0.20"));
  EXPECT_THAT(Ticks({.log = true}, {4.5, 66}), ElementsAre("5", "10", "20", "50"));
}

}  // namespace
}  // namespace uelu::reporters
