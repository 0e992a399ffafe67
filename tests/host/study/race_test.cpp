// Whole searches in memory, with the host's own planning and strategies, and made-up scores.
#include <gmock/gmock.h>

#include <cmath>
#include <iostream>
#include <random>

#include "host/plan/search.hpp"
#include "host/store/history.hpp"
#include "host/strategy/strategy.hpp"
#include "host/study/heats.hpp"
#include "sdk/statistics/verdict.hpp"
#include "tests/host/plan/planning.hpp"

namespace uelu::host {
namespace {

class SimulatedSearch : public Planning {
 protected:
  SimulatedSearch() {
    constexpr std::uint32_t kLoss = UELU_METRIC_LOWER_IS_BETTER;
    catalog.experiments.front().plugin.schema.final_metrics = {
        {"test_loss", "", kLoss | UELU_METRIC_PRIMARY}, {"val_loss", "", kLoss}};
  }

  // `keys` go in the experiment's table.
  void Plan(const std::string& keys) {
    const std::string text =
        "seeds = [1, 2, 3]\nmax_seeds = 12\nactivations = { relu = {}, leaky = {} }\n"
        "[experiments.fit]\nsettings.input_gain = 1\n" +
        keys;
    const Protocol protocol = OrThrow(ReadProtocol(dir.Write("p.toml", text)));
    study = OrThrow(PlanSearch(protocol, catalog, {}, {.runs = 1000}, dir.path()));
    rules = RulesOf(*study.search);
    // Which formulas they are does not matter, since the scores are made up.
    rules.propose = [formula = formula::Parsed("z * z")](std::size_t count, search::Race& race) {
      while (count-- > 0)
        race.field().Add({.formula = formula, .name = absl::StrCat("f", race.entrants().size())});
    };
  }

  search::Race Begin() const {
    return NewRace(*study.search, study.experiments.front().race_rungs.size());
  }

  void RaceToTheEnd(
      search::Race& race,
      const std::function<std::optional<double>(const search::RaceRun&)>& loss_of) const {
    while (search::PlanRound(rules, race)) {
      std::vector<search::Outcome> outcomes;
      for (const search::RaceRun& run : race.rounds().back().runs)
        outcomes.push_back({loss_of(run)});
      if (race.HasOpenRound()) race.Score(outcomes);
    }
  }

  double Noise() { return std::normal_distribution<double>()(random); }

  // Does the runs of the confirmation that `results` lacks. All the arms are equally good.
  void Confirm(const search::Race& race, ExperimentResults& results, History& history) {
    PlannedExperiment experiment = study.experiments.front();
    experiment.arms = ConfirmedArms(*study.search, race);
    if (history.first_finalists == 0) history.first_finalists = std::ssize(experiment.arms) - 1;
    Design& design = experiment.spec.design;
    design.baseline = experiment.arms.front().name;
    design.comparisons = history.CountComparisons(experiment.arms);
    results.design = design;
    results.schema = experiment.spec.schema;
    for (const ArmSpec& arm : experiment.arms) {
      if (results.Find(arm.name) == nullptr) results.arms.push_back({arm.name});
    }
    for (bool has_news = true; std::exchange(has_news, false);) {
      for (const Trial& trial : DueTrials(experiment, results).trials) {
        Arm& arm = *std::ranges::find(results.arms, trial.arm->name, &Arm::name);
        if (arm.Find(trial.seed) != nullptr) continue;
        Table final{UELU_TABLE_FINAL};
        final.Append({{"test_loss", Noise()}});
        arm.runs.push_back({trial.seed, UELU_RUN_DONE, "", {final}});
        has_news = true;
      }
    }
  }

  Study study;
  search::Rules rules;
  std::mt19937_64 random{1};
};

TEST_F(SimulatedSearch, NeverOverspendsAndAlwaysReachesItsFinalists) {
  Plan("tune.lr = [0.5, 1, 2]");
  for (int trial = 0; trial < 60; ++trial) {
    search::Race race = Begin();
    rules.keep = 1 + random() % 4;
    rules.budget = search::LeastBudget(rules, race, rules.keep);
    for (int command = 0; command < 3;
         ++command, rules.budget += static_cast<std::int64_t>(random() % 500)) {
      // Later formulas score better, so that leaders keep coming once the quotas are used.
      RaceToTheEnd(race, [&](const search::RaceRun& run) {
        return Noise() - 0.1 * static_cast<double>(run.entrant * (trial % 2));
      });
      ASSERT_GE(race.Finalists().size(), rules.keep);
      EXPECT_LE(race.runs_done() + rules.runs_of_the_baseline +
                    std::ssize(race.Finalists()) * rules.runs_of_a_finalist,
                rules.budget);
    }
  }
}

TEST_F(SimulatedSearch, PassesOnTheBestAndTunesThem) {
  Plan("tune.lr = [0.5, 1, 2]");
  search::Race race = Begin();
  RaceToTheEnd(race, [&](const search::RaceRun& run) -> std::optional<double> {
    if (run.entrant % 7 == 5) return std::nullopt;
    const double rate = study.search->points[run.variant.point].Number("lr");
    return std::abs(static_cast<double>(run.entrant) - 40.3) + std::abs(rate - 2);
  });
  // The best, number 40, diverges.
  EXPECT_THAT(race.Finalists(), ::testing::ElementsAre(41, 39, 42));
  EXPECT_EQ(race.Baseline(), 1);
  EXPECT_EQ(study.search->points[race.StandingsOf(41).back().best.point].Number("lr"), 2);
  EXPECT_NEAR(static_cast<double>(race.Ranking(1).size()),
              static_cast<double>(race.entrants().size()) / 5, 8);
}

TEST_F(SimulatedSearch, KeepsTheBestRivalThoughOneOfItsRunsDiverges) {
  Plan("");
  search::Race race = Begin();
  const std::size_t last_seed = study.search->seeds.size() - 1;
  RaceToTheEnd(race, [&](const search::RaceRun& run) -> std::optional<double> {
    if (run.entrant == 1 && run.seed == last_seed) return std::nullopt;
    return run.entrant == 0 ? 3 : run.entrant == 1 ? 1 : 2;
  });
  EXPECT_EQ(race.Baseline(), 1);
}

// Each search is given more runs twice, and counts as a false discovery if it ever claims a win.
TEST_F(SimulatedSearch, FalseVerdictsAreRareWhereThereIsOnlyNoiseAndConfirmedEffectsUnbiased) {
  constexpr int kSearches = 600;
  Plan("");
  int discoveries = 0;
  int naive_discoveries = 0;
  std::vector<double> in_search;
  std::vector<double> confirmed;
  for (int search = 0; search < kSearches; ++search) {
    search::Race race = Begin();
    ExperimentResults results{"fit"};
    History history;
    bool has_won = false;
    for (const int budget : {200, 450, 900}) {
      rules.budget = budget;
      RaceToTheEnd(race, [&](const search::RaceRun&) { return Noise(); });
      Confirm(race, results, history);
      for (const Arm& arm : std::span(results.arms).subspan(1)) {
        has_won =
            has_won ||
            statistics::TestInSequence(results, arm, results.arms.front()).judgement.verdict ==
                statistics::Verdict::kLower;
      }
    }
    discoveries += has_won ? 1 : 0;
    const std::size_t best = race.Finalists().front();
    in_search.push_back(*race.StandingsOf(best).back().loss -
                        *race.StandingsOf(*race.Baseline()).back().loss);
    const Arm& finalist = results.arms[1];
    std::vector<double> differences;
    for (std::size_t i = 0;
         i < statistics::TestInSequence(results, finalist, results.arms.front()).pairs; ++i)
      differences.push_back(*statistics::PairOf(finalist, results.arms.front(),
                                                results.design.seeds[i], results.schema)
                                 ->Difference());
    confirmed.push_back(statistics::Summarize(differences).mean);
    // The control: the same 5% test, on the scores that chose the leader of the first rung.
    const double lead =
        *race.StandingsOf(0).front().loss - *race.StandingsOf(race.Ranking(0).front()).front().loss;
    naive_discoveries += lead > 1.96 * std::sqrt(2.0) ? 1 : 0;
  }
  const statistics::Summary bias = statistics::Summarize(confirmed);
  const double error = bias.sd / std::sqrt(kSearches);
  const double seen = statistics::Summarize(in_search).mean;
  std::cout << "false discoveries " << discoveries << " of " << kSearches
            << ", and with no confirmation " << naive_discoveries << "; mean effect in the search "
            << seen << ", confirmed " << bias.mean << " with standard error " << error << "\n";
  EXPECT_LE(discoveries, 0.05 * kSearches);
  EXPECT_NEAR(bias.mean, 0, 3 * error);
  EXPECT_GT(naive_discoveries, 0.4 * kSearches);
  EXPECT_LT(seen, -6 * error);
}

// Each finalist may be claimed at the level that it had when it joined, and half of that is a win.
TEST(LaterFinalists, CannotSpendMoreThanFivePercentOnWinsHoweverTheyCome) {
  for (const std::size_t first : {1, 3, 10}) {
    for (const std::size_t each : {1, 3}) {
      History history;
      history.first_finalists = static_cast<std::int64_t>(first);
      std::vector<ArmSpec> arms = {{"baseline"}};
      double spent = 0;
      for (std::size_t joining = first; arms.size() < 150; joining = each) {
        for (std::size_t i = 0; i < joining; ++i) arms.push_back({absl::StrCat("f", arms.size())});
        spent += 0.025 * static_cast<double>(joining) /
                 static_cast<double>(history.CountComparisons(arms));
        EXPECT_GE(spent, 0.025 - 1e-12);
      }
      EXPECT_LT(spent, 0.05);
    }
  }
}

}  // namespace
}  // namespace uelu::host
