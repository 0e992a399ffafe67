// What the figures show. documents_test.cpp draws them.
#include "plugins/reporters/figures/figures.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "plugins/reporters/figures/fonts.hpp"
#include "plugins/reporters/figures/layout.hpp"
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

TEST_F(FiguresTest, ALoneArmsCurveIsTheMeanInABandOfOneSd) {
  request.experiments[0].arms.resize(1);
  const double risen = 1 - std::exp(-0.4);
  const double sd = 1;  // of 50, 51 and 52
  EXPECT_THAT(Named("toy_score").panels[0].series[0].points[0],
              IsPoint(1, 51 * risen, (51 - sd) * risen, (51 + sd) * risen));
}

TEST_F(FiguresTest, PairedDifferencesTakeThePlaceOfBands) {
  const double risen = 1 - std::exp(-0.4);
  const Figure figure = Named("toy_score");
  EXPECT_THAT(figure.panels[0].series[0].points[0], IsPoint(1, 51 * risen, 51 * risen, 51 * risen));
  // by_layer differs by 3, 2 and 1 points.
  const Panel& panel = figure.panels.at(7);
  const double half = 4.3027 / std::sqrt(3);
  EXPECT_EQ(panel.title, "by_layer");
  EXPECT_THAT(panel.series.at(0).points[0],
              IsPoint(1, 2 * risen, (2 - half) * risen, (2 + half) * risen));
  EXPECT_EQ(panel.y.range, figure.panels[6].y.range);
}

TEST_F(FiguresTest, TheWallClockHasTheTablesTime) {
  // The curves' own seconds say that the arm is slower, as other load on the machine might.
  request.experiments = {testing::MadeUpExperiment(
      "toy", {testing::MadeUpArm("gelu", {0.5, 0.52}), testing::MadeUpArm("ours", {0.6, 0.61})})};
  for (Arm& arm : request.experiments[0].arms) {
    for (RunResult& run : arm.runs)
      run.facts.push_back(Value::Text(UELU_FACT_STEP_SECONDS, arm.name == "ours" ? "0.08" : "0.1"));
  }
  EXPECT_NEAR(Analyze(request).at(0).comparisons[0].step_time->ratio, 0.8, 1e-9);
  const Figure figure = Named("toy_wall_clock");
  EXPECT_EQ(figure.panels.at(0).series.at(0).points.back().x, 1);
  EXPECT_NEAR(figure.panels[0].series.at(1).points.back().x, 0.8, 1e-9);
  EXPECT_NEAR(figure.panels.at(1).series.at(1).points.at(0).x, 0.8, 1e-9);
}

TEST_F(FiguresTest, TheForestShowsEachSeedTheMarginAndTheVerdictsWords) {
  ExperimentResults& results = request.experiments[0];
  results.design.margin = 0.005;
  results.arms[1].formula = formula::WithGains(results.arms[0].formula, {2, 3});
  const Figure figure = Named("paired_differences");
  const Panel& panel = figure.panels[0];
  const auto seed = [](double difference) { return IsPoint(difference, 6.3, 6.3, 6.3); };
  EXPECT_THAT(panel.series.at(12).points, ElementsAre(seed(3), seed(2), seed(1)));
  EXPECT_EQ(panel.x.origin, 0);
  EXPECT_EQ(panel.x.margin, 0.5);
  EXPECT_EQ(figure.legend.back().text, "Margin of equivalence");
  EXPECT_EQ(panel.y.remarks.at(0), "rescaled");
  EXPECT_EQ(panel.y.remarks.at(6), "inconclusive as set");
}

TEST_F(FiguresTest, ANarrowForestKeepsItsVerdictsWhole) {
  const Figure narrow = FiguresOf(Analyze(request), {.width = 3.25}).at(0);
  EXPECT_THAT(LayOut(narrow).panels[0].remarks.at(6), ElementsAre("inconclusive", "as set"));
}

TEST_F(FiguresTest, TheForestAndTheSweepHaveStudentIntervals) {
  // by_layer differs by 3, 2 and 1 points. With two degrees of freedom, t has a closed form.
  const double level = Analyze(request).at(0).comparisons[6].level.value();
  EXPECT_LT(level, 0.05);
  const double half = (1 - level) * std::sqrt(2 / (level * (2 - level))) / std::sqrt(3);
  EXPECT_THAT(Named("paired_differences").panels[0].series[13].points,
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

  request.experiments.pop_back();
  EXPECT_EQ(std::ranges::count(FiguresOf(Analyze(request)), "toy_sweep_width", &Figure::name), 0);
}

TEST_F(FiguresTest, TheTuningCurveRingsTheChoice) {
  ExperimentResults& results = request.experiments[0];
  results.design = {.tuned = {"lr"}, .tune_seeds = {1}};
  for (const auto& [lr, score] : {std::pair{4.0, 0.2}, {1.0, 0.3}, {2.0, 0.4}}) {
    results.candidates.push_back(
        testing::MadeUpExperiment("", {testing::MadeUpArm("gelu", {score})}));
    results.candidates.back().settings.Set(Value::Number("lr", lr));
  }
  results.arms[0].tuned = results.candidates.back().settings;
  const auto at = [](double lr, double score) {
    const double y = score * (1 - std::exp(-0.4 * 12));
    return IsPoint(lr, y, y, y);
  };
  const Panel panel = Named("toy_tuning").panels.at(0);
  EXPECT_THAT(panel.series.at(0).points, ElementsAre(at(1, 30), at(2, 40), at(4, 20)));
  EXPECT_THAT(panel.series.at(1).points, ElementsAre(at(2, 40)));
}

TEST_F(FiguresTest, TuningDrawsTheSliceThroughTheChoiceAndDotsTheRest) {
  ExperimentResults& results = request.experiments[0];
  results.arms.resize(1);
  results.design = {.tuned = {"lr", "input_gain"}, .tune_seeds = {1}};
  const auto add = [&](double lr, double gain, const std::vector<double>& scores) {
    results.candidates.push_back(
        testing::MadeUpExperiment("", {testing::MadeUpArm("gelu", scores)}));
    results.candidates.back().settings = {
        {Value::Number("lr", lr), Value::Number("input_gain", gain)}};
  };
  add(1, 1, {0.3});
  add(2, 1, {0.4, 0.38});  // the further seed is an unlucky one
  add(4, 1, {0.2});
  add(2, 2, {0.35});
  add(2, 1.4, {0.45, 0.43});
  results.arms[0].tuned = results.candidates.back().settings;
  const auto at = [](double x, double score) {
    const double y = score * (1 - std::exp(-0.4 * 12));
    return IsPoint(x, y, y, y);
  };
  const Figure figure = Named("toy_tuning");
  EXPECT_THAT(figure.panels.at(1).series.at(0).points,
              ElementsAre(at(1, 40), at(1.4, 45), at(2, 35)));
  // The choice is alone at its gain, so the rates are drawn at the nearest gain that has several.
  const std::vector<Series>& rates = figure.panels[0].series;
  EXPECT_THAT(rates.at(0).points, ElementsAre(at(1, 30), at(2, 40), at(4, 20)));
  EXPECT_THAT(rates.at(1).points, ElementsAre(at(2, 45)));
  EXPECT_THAT(rates.at(2).points, ElementsAre(at(2, 35), at(2, 45)));
}

TEST_F(FiguresTest, AResultIsCarriedAcrossToTheBaselinesCurveOfLengths) {
  // The baseline gains 10 points for each doubling, and the arm leads by about half of that.
  ExperimentResults& results = request.experiments[0] =
      testing::MadeUpExperiment("toy", {testing::MadeUpArm("gelu", {0.5, 0.52, 0.51}),
                                        testing::MadeUpArm("ours", {0.549, 0.571, 0.56})});
  results.length_setting = "rounds";
  for (const auto& [rounds, loss] : {std::pair{3, 0.2}, {6, 0.1}}) {
    results.lengths.push_back(
        testing::MadeUpExperiment("", {testing::MadeUpArm("gelu", {0.5 - loss, 0.52 - loss})}));
    results.lengths.back().settings.Set(Value::Integer("rounds", rounds));
  }
  const Figure figure = Named("toy_lengths");
  EXPECT_THAT(
      figure.panels.at(0).series.at(0).points,
      ElementsAre(IsPoint(3, -20, -20, -20), IsPoint(6, -10, -10, -10), IsPoint(12, 0, 0, 0)));
  const Point match = figure.panels.at(1).series.back().points.at(0);
  EXPECT_NEAR(match.x, 12 * std::sqrt(2), 1e-3);
  EXPECT_NEAR(match.y, 5, 1e-9);

  // A larger model is charged more compute, but its result meets the curve at the same place.
  for (Arm& arm : results.arms) {
    for (RunResult& run : arm.runs)
      run.facts.push_back(Value::Text(UELU_FACT_STEP_FLOPS, arm.name == "ours" ? "120" : "100"));
  }
  EXPECT_NEAR(Named("toy_lengths").panels.at(1).series.back().points.at(0).x, match.x, 1e-9);
}

TEST_F(FiguresTest, WhatWasTrainedIsDrawnWithItsGains) {
  ExperimentResults& results = request.experiments[0];
  results.settings.Set(Value::Number("input_gain", 4));
  Arm& gate = results.arms[7];
  gate.tuned.Set(Value::Number("input_gain", 0.5));
  Table& shapes = gate.runs[0].tables.emplace_back(Table{UELU_TABLE_SHAPES});
  shapes.Append({{"site", 0}, {"z", 1.5}, {"median", 1}});
  // A gate of width 1.25 gives 0.6 at 0.75.
  EXPECT_THAT(Named("toy_shapes_by_layer").panels.at(0).series.back().points,
              ElementsAre(IsPoint(1.5, 0.6, 0.6, 0.6)));
  const Panel values = Named("toy_gains").panels.at(0);
  EXPECT_THAT(values.series.at(7).points[300], IsPoint(1.5, 0.6, 0.6, 0.6));
  EXPECT_THAT(values.series[0].points[300], IsPoint(1.5, 6, 6, 6));
}

TEST_F(FiguresTest, TicksThatWouldOverlapAreDropped) {
  const Panel panel{
      .x = {.range = {{0, 1}}, .ticks = {{0, "0"}, {0.5, "0.5"}, {0.51, "0.51"}, {1, "1"}}}};
  EXPECT_EQ(
      LayOut({.name = "", .title = "", .caption = "", .panels = {panel}}).panels[0].x.ticks.size(),
      3);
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
