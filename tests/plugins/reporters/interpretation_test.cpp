// What a report says beyond its verdicts: scale, worth, rungs, and what would decide.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <gmock/gmock.h>

#include <cmath>
#include <iostream>
#include <random>

#include "plugins/reporters/analysis/findings.hpp"
#include "plugins/reporters/analysis/rungs.hpp"
#include "plugins/reporters/analysis/scope.hpp"
#include "plugins/reporters/analysis/wording.hpp"
#include "sdk/formula/text/parse.hpp"
#include "tests/plugins/reporters/made_up_study.hpp"

namespace uelu::reporters {
namespace {

using ::testing::HasSubstr;
using testing::MadeUpArm;
using testing::MadeUpExperiment;
using ::testing::Not;

Formula Parsed(const std::string& expression) { return formula::Parse({expression}).value(); }

// An arm that leads the baseline below by `lead`, give or take `noise`.
Arm Leading(const std::string& name, double lead, double noise = 0.001) {
  return MadeUpArm(name, {0.5 + lead - noise, 0.6 + lead, 0.7 + lead + noise});
}

class Interpreting : public ::testing::Test {
 protected:
  Interpreting() { request.experiments = {Against(Leading("mine", 0.01))}; }

  static ExperimentResults Against(Arm arm) {
    return MadeUpExperiment("toy", {Leading("gelu", 0, 0), std::move(arm)});
  }
  ExperimentResults& toy() { return request.experiments.front(); }
  Comparison Compared() const { return Analyze(request).at(0).comparisons.at(0); }
  std::string Said() const { return absl::StrJoin(Findings(Analyze(request).at(0)), "\n"); }

  void SetFormulas(const std::string& baseline, const std::string& mine) {
    toy().arms[0].formula = Parsed(baseline);
    toy().arms[1].formula = Parsed(mine);
  }

  // The baseline's score changes by `slope` for each factor of e in length.
  void AddLengths(double slope) {
    toy().length_setting = "rounds";
    toy().lengths.clear();
    for (const int rounds : {6, 9}) {
      toy().lengths.push_back(
          MadeUpExperiment("shorter", {Leading("gelu", slope * std::log(rounds / 12.0), 0)}));
      toy().lengths.back().settings.Set(Value::Integer("rounds", rounds));
    }
  }

  ReportRequest request{Settings::Defaults(SharedSettings())};
};

TEST_F(Interpreting, ARescaledArmSaysWhatItIsAndKeepsItsInterval) {
  SetFormulas("z * sigmoid(z)", "z * sigmoid(2 * z)");
  EXPECT_EQ(Compared().verdict, "rescaled");
  EXPECT_EQ(Compared().reason, "it is 0.5 * gelu(2 * z)");
  EXPECT_GT(Compared().interval.value().low, 0);
  EXPECT_THAT(Said(), HasSubstr("Rescaled forms of gelu: mine (+1.00 [+0.75, +1.25], n = 3)"));

  SetFormulas("z * sigmoid(z) * u", "z * sigmoid(2 * z) * u");
  EXPECT_EQ(Compared().reason, "it is 0.5 * gelu(2 * z, u)");
}

TEST_F(Interpreting, RescaledTakesThePlaceOfWithheldButGivesNoInterval) {
  SetFormulas("max(z, 0)", "max(z, 0)");
  toy().flags = UELU_RESULTS_MIXED_BUILDS;
  EXPECT_EQ(Compared().verdict, "rescaled");
  EXPECT_THAT(Compared().reason, HasSubstr("it is gelu(z); it has no interval, since the runs"));
  EXPECT_FALSE(Compared().interval);
}

TEST_F(Interpreting, AFormulaThatWasNotRecordedIsNeitherRescaledNorNear) {
  toy().arms[0].formula = toy().arms[1].formula = {};
  EXPECT_EQ(Compared().verdict, "better");
  EXPECT_THAT(Said(), Not(HasSubstr("nearest")));
}

TEST_F(Interpreting, TheNearestBaselineIsAtTheLearnedValuesAndTheTunedGain) {
  toy().arms[1] = testing::MadeUpGate("mine", 1, UELU_SCOPE_MODEL, {0.5, 0.6, 0.8});
  toy().arms[0].formula = Parsed("z * clamp(0.5 + z / 2, 0, 1)");
  constexpr double kLearnedWidth = 0.97082;  // the mean of the made-up runs'
  for (const double gain : {1, 2}) {
    toy().arms[1].tuned.Set(Value::Number("input_gain", gain));
    const NearestBaseline nearest = Analyze(request).at(0).arms[1].nearest.value();
    EXPECT_NEAR(nearest.input_gain, gain / kLearnedWidth, 1e-3);
    EXPECT_NEAR(nearest.output_gain, kLearnedWidth, 1e-3);
    EXPECT_LT(nearest.distance, 1e-3);
  }
  EXPECT_EQ(Compared().reason, "it is gelu(z) at the start, and stays a rescaling of it");
  request.settings.Set(Value::Bool("detect_rescaled", false));
  EXPECT_THAT(Said(), HasSubstr("mine, as trained, is 0.00% away from 0.971 * gelu(2.06 * z)"));
}

TEST_F(Interpreting, SaysWhatWasNotControlled) {
  const ExperimentReport report = Analyze(request).at(0);  // it points to `toy`
  EXPECT_EQ(VerdictText(report, report.comparisons[0]), "better as set");
  EXPECT_THAT(Said(), HasSubstr("nothing was tuned"));
  toy().design.tuned = {"lr"};
  EXPECT_EQ(VerdictText(report, report.comparisons[0]), "better");
  EXPECT_THAT(WhatWasNotControlled(report), HasSubstr("Scale was not controlled"));
  toy().design.tuned.emplace_back("input_gain");
  EXPECT_THAT(WhatWasNotControlled(report), HasSubstr("match_output is off"));
  toy().settings.Set(Value::Bool("match_output", true));
  EXPECT_EQ(WhatWasNotControlled(report), "");
}

TEST_F(Interpreting, StatesTheModelItsTokensAndItsData) {
  toy().schema.step_name = "iteration";
  toy().settings = {{Value::Integer("batch_size", 32), Value::Integer("block_size", 64)}};
  RunResult& run = toy().arms[0].runs[0];
  run.facts.push_back(Value::Text(UELU_FACT_PARAMETERS, "106816"));
  run.tables[0] = {UELU_TABLE_CURVE};
  run.tables[0].Append({{"iteration", 500}});
  EXPECT_THAT(Said(), HasSubstr("The model has 107k parameters, and trains on 1.02M tokens in 500 "
                                "steps. Data: Numbers made up for a test."));
}

TEST_F(Interpreting, GivesTheWorthByStepsAndByTime) {
  AddLengths(0.1);
  for (Arm& arm : toy().arms) {
    for (RunResult& run : arm.runs)
      run.facts = {Value::Text(UELU_FACT_STEP_SECONDS, arm.name == "gelu" ? "1" : "1.25")};
  }
  const Worth worth = Compared().worth;
  EXPECT_NEAR(worth.by_compute.value().value, std::exp(-0.1), 1e-6);
  EXPECT_NEAR(worth.by_time.value().value, 1.25 * std::exp(-0.1), 1e-6);
  EXPECT_THAT(Said(), HasSubstr("mine needs 10% [7, 12] less compute for gelu’s score by steps, "
                                "and 13% [10, 16] more by time."));

  toy().schema.final_metrics[0].flags |= UELU_METRIC_PRIMARY;  // the error, of which less is better
  EXPECT_NEAR(Compared().worth.by_compute.value().value, std::exp(-0.1), 1e-6);
}

TEST_F(Interpreting, SaysWhyItGivesNoWorth) {
  const auto why = [&] { return Compared().worth.by_compute ? "" : Compared().worth.why_none; };
  AddLengths(-0.1);
  EXPECT_THAT(why(), HasSubstr("does not clearly improve with length"));
  AddLengths(0.01);
  EXPECT_THAT(why(), HasSubstr("too far beyond the lengths"));
  AddLengths(0.1);
  toy().lengths[0].arms[0].runs[0].status = UELU_RUN_DIVERGED;
  EXPECT_THAT(why(), HasSubstr("diverged"));
  for (ExperimentResults& shorter : toy().lengths) shorter.arms[0].runs = {{.seed = 1}};
  EXPECT_THAT(why(), HasSubstr("fewer than two seeds"));
  toy().design.baseline = "mine";
  EXPECT_THAT(Said(), HasSubstr("No figure of compute for mine: only the planned baseline"));
}

TEST_F(Interpreting, AnUndecidedComparisonSaysWhatWouldDecideIt) {
  toy() = Against(Leading("mine", 0.005, 0.01));
  // An effect of half an sd needs 34 pairs, by the tables of power.
  EXPECT_EQ(Compared().outlook.value().seeds, 34);
  EXPECT_GT(Compared().outlook.value().if_added, 60);
  EXPECT_THAT(Said(), HasSubstr("mine (about 34, or "));
  EXPECT_THAT(Said(), HasSubstr("With no margin"));
  EXPECT_EQ(Compared().seeds_needed, 34);
  toy().arms[1].tuning_error = 0.005;  // as large as the lead, so that no number of seeds would do
  EXPECT_EQ(Compared().seeds_needed, std::nullopt);

  toy() = Against(Leading("mine", 0, 0.01));
  EXPECT_THAT(Said(), HasSubstr("mine (over 1000). Give --max-seeds, up to 200,"));
  toy().design.margin = 0.005;
  EXPECT_NEAR(Compared().outlook.value().seeds.value(), 34, 1);
  EXPECT_THAT(Said(), Not(HasSubstr("With no margin")));

  toy().design = {.seeds = {1, 2, 3}, .first_look = 3, .comparisons = 1, .margin = 0.005};
  EXPECT_THAT(Said(), HasSubstr("mine (about 34). Give --max-seeds in a new --output-root"));
  toy().arms[1].tuning_error = 0.003;
  EXPECT_THAT(
      Said(),
      HasSubstr(
          "Tuning’s own error stands in the way for mine (±0.30; without it, about 34 seeds"));
  EXPECT_THAT(Said(), Not(HasSubstr("Seeds that would decide")));
  toy().design.seeds = {1, 2, 3, 4, 5};
  EXPECT_THAT(Said(), HasSubstr("more looks to take for mine"));

  toy() = Against(MadeUpArm("mine", {0.6, NAN, 0.8}));
  EXPECT_THAT(Said(), HasSubstr("win nearly every pair: mine (6 or more)"));
  toy() = Against(MadeUpArm("mine", {0.6}));
  EXPECT_THAT(Said(), HasSubstr("at least two paired seeds"));
}

TEST_F(Interpreting, ALeadGrowsFadesOrReversesOnlyByATest) {
  const auto across = [&](double small, double large) {
    request.experiments.clear();
    for (const auto& [width, lead] : {std::pair{256, large}, {64, small}}) {
      ExperimentResults& rung = request.experiments.emplace_back(Against(Leading("mine", lead)));
      rung.design = {.sweep = "ladder", .sweep_setting = "width"};
      rung.settings.Set(Value::Integer("width", width));
      rung.arms[0].runs[0].facts = {Value::Text(UELU_FACT_PARAMETERS, absl::StrCat(1000 * width))};
    }
    return FindingsAcrossRungs(Analyze(request)).at(0).sentences.at(0);
  };
  EXPECT_EQ(across(0.01, 0.02),
            "mine: its lead grows with size, from +1.00 [+0.75, +1.25] at 64k parameters to +2.00 "
            "[+1.75, +2.25] at 256k parameters.");
  EXPECT_THAT(across(0.01, -0.001), HasSubstr("its lead fades"));
  EXPECT_THAT(across(0.01, -0.01), HasSubstr("its lead reverses"));
  EXPECT_THAT(across(-0.01, -0.02), HasSubstr("its deficit grows"));
  EXPECT_THAT(across(0.01, 0.013), HasSubstr("cannot tell"));
  EXPECT_THAT(across(0.001, -0.001), HasSubstr("cannot tell"));

  request.experiments[0].flags = UELU_RESULTS_MIXED_BUILDS;
  EXPECT_THAT(FindingsAcrossRungs(Analyze(request)).at(0).sentences.at(0),
              HasSubstr("fewer than two rungs"));
  request.experiments.push_back(request.experiments[1]);  // as if a second setting were swept
  EXPECT_TRUE(FindingsAcrossRungs(Analyze(request)).empty());
}

TEST(Rungs, AConstantLeadSeldomShowsATrendEvenIfEachTestStopsEarly) {
  constexpr int kTrials = 1000;
  std::mt19937_64 random(1);
  std::normal_distribution<double> noise;
  const std::vector<statistics::Look>& looks = statistics::Looks(3, 20, statistics::kSignificance);
  for (const double lead : {0.0, 0.5, 1.0, 3.0}) {
    const auto rung = [&] {
      std::vector<statistics::Pair> pairs;
      for (int seed = 0; seed < 20; ++seed) pairs.push_back({lead + noise(random), 0});
      const statistics::Interval interval =
          statistics::TestInSequence(pairs, looks, 1, 0).judgement.interval.value();
      return statistics::Estimate{(interval.low + interval.high) / 2, interval};
    };
    int trends = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
      const statistics::Estimate first = rung();
      trends += TrendOf(first, rung()) == Trend::kCannotTell ? 0 : 1;
    }
    std::cout << "A lead of " << lead << " sds: " << trends << " false trends in " << kTrials
              << "\n";
    EXPECT_LE(trends, 0.05 * kTrials) << lead;
  }
}

}  // namespace
}  // namespace uelu::reporters
