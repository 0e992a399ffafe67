#include "host/study/search_outlook.hpp"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <vector>

#include "host/study/heats.hpp"
#include "sdk/statistics/outcome.hpp"
#include "sdk/statistics/tuning.hpp"

namespace uelu::host {

std::optional<double> SecondsOfARun(const search::Race& race, std::size_t rung) {
  double sum = 0;
  double count = 0;
  for (std::size_t stage = 0; stage < race.stages().size(); ++stage) {
    if (race.stages()[stage].rung != rung) continue;
    for (const std::size_t id : race.Ranking(stage)) {
      sum += race.StandingsOf(id)[stage].seconds;
      ++count;
    }
  }
  return count == 0 ? std::nullopt : std::optional(sum / count);
}

SearchOutlook OutlookOf(const SearchPlan& plan, const search::Race& race) {
  const search::Rules rules = RulesOf(plan);
  SearchOutlook outlook{.seconds = 0};
  if (search::IsOver(rules, race)) return outlook;
  std::vector<std::int64_t> left = search::MostRunsOfStages(rules, race);
  for (const search::Round& round : race.rounds()) {
    for (const search::RaceRun& run : round.runs) --left[run.stage];
  }
  // A confirmation's runs are most like those of the last rung.
  if (rules.confirms) {
    left.back() += static_cast<std::int64_t>(rules.keep) * rules.runs_of_a_finalist +
                   (race.Baseline() ? 0 : rules.runs_of_the_baseline);
  }
  for (std::size_t stage = 0; stage < left.size(); ++stage)
    outlook.Add(left[stage], SecondsOfARun(race, race.stages()[stage].rung));
  return outlook;
}

std::string DescribeLeader(const search::Race& race, const Schema& schema) {
  const Metric metric = statistics::TuningMetricOf(schema).metric;
  const auto is_rival = [&](std::size_t id) {
    return race.entrants()[id].origin == search::Origin::kRival;
  };
  for (std::size_t stage = race.stages().size(); stage-- > 0;) {
    const std::vector<std::size_t>& ranking = race.Ranking(stage);
    const auto leader = std::ranges::find_if_not(ranking, is_rival);
    const auto rival = std::ranges::find_if(ranking, is_rival);
    if (race.stages()[stage].Tunes() || leader == ranking.end() || rival == ranking.end()) continue;
    const auto score = [&](std::size_t id) {
      return -statistics::Direction(metric) * *race.StandingsOf(id)[stage].loss;
    };
    return absl::StrCat("The best candidate on rung ", race.stages()[stage].rung + 1, " is ",
                        race.entrants()[*leader].name, " = ", race.entrants()[*leader].text,
                        ", with ", metric.name, " ", score(*leader), " against ", score(*rival),
                        " for ", race.entrants()[*rival].name, ".");
  }
  return "";
}

}  // namespace uelu::host
