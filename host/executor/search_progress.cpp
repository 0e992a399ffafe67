#include "host/executor/search_progress.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>

#include "host/study/heats.hpp"
#include "host/study/search_outlook.hpp"
#include "host/terminal/console.hpp"

namespace uelu::host {
namespace {

std::string TitleOf(const search::Race& race) {
  if (race.HasOpenRound()) return absl::StrCat("Round ", race.rounds().size(), " of the race");
  const auto name = [&](std::string* text, std::size_t id) { *text += race.entrants()[id].name; };
  return absl::StrCat("Confirming ", absl::StrJoin(race.Finalists(), ", ", name), " against ",
                      race.entrants()[race.Baseline().value_or(0)].name);
}

}  // namespace

void SayProgress(const SearchFolder& search, const std::vector<PlannedRun>& due,
                 std::int64_t jobs) {
  if (std::ranges::all_of(due, IsFinished, &PlannedRun::status)) return;
  const search::Race& race = search.race();
  const search::Rules& rules = search.plan().rules;
  SearchOutlook left = OutlookOf(search.plan(), race);
  std::int64_t done = race.runs_done();
  std::int64_t confirming = 0;  // the runs of the confirmation that are finished
  double their_seconds = 0;
  for (const PlannedRun& run : due) {
    if (!IsFinished(run.status)) continue;
    ++done;
    if (run.trial.experiment->is_heat) continue;
    ++confirming;
    their_seconds += run.seconds;
  }
  if (race.HasOpenRound()) {
    const std::vector<search::RaceRun>& runs = race.rounds().back().runs;
    for (std::size_t rung = 0; rung <= race.stages().back().rung; ++rung) {
      std::int64_t waiting = 0;
      for (std::size_t i = 0; i < runs.size(); ++i)
        waiting += race.stages()[runs[i].stage].rung == rung && !IsFinished(search.due()[i].status)
                       ? 1
                       : 0;
      left.Add(waiting, SecondsOfARun(race, rung));
    }
  } else {
    left.Add(rules.runs_of_the_baseline + std::ssize(race.Finalists()) * rules.runs_of_a_finalist -
                 confirming,
             confirming > 0 ? their_seconds / static_cast<double>(confirming)
                            : SecondsOfARun(race, race.stages().back().rung));
  }
  const bool has_time = left.seconds && jobs > 0;
  Say(absl::StrCat(
      TitleOf(race), ": ", done, " runs of the search are done, and at most ", left.runs,
      " are left",
      has_time ? ", or " + FormatDuration(*left.seconds / static_cast<double>(jobs)) : "", "."));
  const std::string leader = DescribeLeader(race, search.confirmations().front().spec.schema);
  if (race.HasOpenRound() && !leader.empty()) Say("  " + leader);
}

void SayWhatIsLeftUndone(const SearchFolder& search) {
  if (std::ranges::count(search.due(), UELU_RUN_FAILED, &PlannedRun::status) > 0) {
    Notice(
        "the race has stopped, since a rival or most of a round failed. Look for a fault in the "
        "experiment or the "
        "machine before you go on: a candidate that fails again is out of the race");
  }
  const search::Rules rules = RulesOf(search.plan());
  const std::vector<const search::Entrant*> waiting = search::Waiting(rules, search.race());
  if (waiting.empty() || !search::IsOver(rules, search.race())) return;
  Warn(absl::StrCat("the budget had no room for ", waiting.size(), " of the formulas, from ",
                    waiting.front()->text, " on; --runs ",
                    search::LeastBudget(rules, search.race(), waiting.size()),
                    " would race them all"));
}

}  // namespace uelu::host
