#include "host/report/search_results.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <cmath>

#include "host/study/heats.hpp"
#include "host/study/setting_text.hpp"
#include "sdk/formula/inspect/cost.hpp"
#include "sdk/statistics/outcome.hpp"
#include "sdk/statistics/tuning.hpp"

namespace uelu::host {
namespace {

std::string DescribeRung(const RecordedSearch& search, const search::Stage& stage) {
  const std::vector<ExperimentSpec>& rungs = search.record.rungs;
  const ExperimentSpec& rung = rungs[stage.rung];
  std::vector<std::string> parts;
  for (const Value& value : rung.settings.values) {
    const auto has_it = [&](const ExperimentSpec& other) {
      return std::ranges::count(other.settings.values, value) > 0;
    };
    const bool is_free_text =
        !value.text.empty() && std::ranges::count(rung.with_choices, value.name) == 0;
    if (!std::ranges::all_of(rungs, has_it) && !is_free_text)
      parts.push_back(FormatValues(Abridged({value})));
  }
  if (stage.tries_gains) parts.emplace_back("at its best gain");
  if (stage.rung > 0 && (&stage - 1)->Tunes()) parts.emplace_back("tuned");
  parts.push_back(absl::StrCat(stage.seeds, stage.seeds == 1 ? " seed" : " seeds"));
  return absl::StrJoin(parts, ", ");
}

SearchCandidate CandidateOf(const RecordedSearch& search, std::size_t id, int direction) {
  const search::Race& race = search.race;
  const search::Entrant& entrant = race.entrants()[id];
  const std::span<const search::Standing> standings = race.StandingsOf(id);
  SearchCandidate candidate{
      .name = entrant.name,
      .text = entrant.text,
      .formula = entrant.formula,
      .flags = entrant.origin == search::Origin::kRival ? std::uint32_t{UELU_CANDIDATE_RIVAL} : 0,
      .gain = RacingGain(entrant, standings.empty() ? search::Variant() : standings.back().best),
      .cost = formula::CostOf(entrant.formula),
      .origin = search::NameOf(entrant.origin),
      .published = entrant.published,
      .dropped = entrant.dropped};
  if (const SearchPlan& plan = search.record.plan; !plan.IsForMlp()) {
    candidate.formula = RacedFormula(plan, entrant);
    candidate.gain = 1;
  }
  for (const std::size_t parent : entrant.parents)
    candidate.parents.push_back(race.entrants()[parent].name);
  for (std::size_t stage = 0; stage < standings.size(); ++stage) {
    const search::Standing& standing = standings[stage];
    // A stage that tunes is only the first half of the last rung. It gives the rung's score only if
    // the entrant went no further because none of its runs had a loss.
    if (race.stages()[stage].Tunes() && (standing.loss || stage + 1 < standings.size())) continue;
    candidate.scores.push_back(
        {-direction * standing.loss.value_or(NAN), standing.seconds, standing.race_runs});
  }
  return candidate;
}

}  // namespace

SearchResults ResultsOf(const RecordedSearch& search) {
  const search::Race& race = search.race;
  const Schema& schema = search.experiment.schema;
  SearchResults results{
      .experiment = search.experiment.name,
      .metric = statistics::TuningMetricOf(schema).metric,
      .race_runs = race.runs_done(),
      .results_flags = search.experiment.dry_run ? std::uint32_t{UELU_RESULTS_DRY_RUN} : 0,
      .dataset_flags = search.experiment.dataset.flags,
      .role = search.record.plan.goal.role};
  if (search::IsOver(search.record.plan.rules, race)) results.flags |= UELU_SEARCH_RACE_IS_OVER;
  if (!statistics::HasTestSplit(schema)) results.flags |= UELU_SEARCH_NO_TEST_SPLIT;
  for (const search::Stage& stage : race.stages()) {
    if (!stage.Tunes()) results.rungs.push_back(DescribeRung(search, stage));
  }
  for (std::size_t id = 0; id < race.entrants().size(); ++id)
    results.candidates.push_back(CandidateOf(search, id, statistics::Direction(results.metric)));
  for (const std::size_t id : race.Finalists())
    results.candidates[id].flags |= UELU_CANDIDATE_FINALIST;
  if (const auto baseline = race.Baseline())
    results.candidates.at(*baseline).flags |= UELU_CANDIDATE_BASELINE;
  return results;
}

}  // namespace uelu::host
