#include "sdk/search/rounds.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <set>
#include <string_view>
#include <utility>

#include "sdk/formula/scale/gains.hpp"

namespace uelu::search {
namespace {

// One in this many of a rung's entrants goes on to the next rung.
constexpr std::size_t kOneGoesOnIn = 5;

// A small generation lets evolution build on each gain soon. But a round waits for its slowest run,
// and on a cluster for the queue, so generations grow with the race.
constexpr std::size_t kSmallestGeneration = 16;
constexpr std::size_t kLargestGeneration = 512;
constexpr std::size_t kEntrantsForEachNewcomer = 16;

bool IsRival(const Race& race, std::size_t entrant) {
  return race.entrants()[entrant].origin == Origin::kRival;
}

// The finish with which the race has ended. Null if it goes on, or is now asked for more finalists.
const Finish* FinishOf(const Rules& rules, const Race& race) {
  if (race.rounds().empty() || !race.rounds().back().finish) return nullptr;
  const Finish& finish = *race.rounds().back().finish;
  return rules.confirms && rules.keep > finish.keep ? nullptr : &finish;
}

// How many entrants each stage has been given, without the rivals.
std::vector<std::size_t> CountEntries(const Race& race) {
  std::vector<std::size_t> counts(race.stages().size());
  for (const Round& round : race.rounds()) {
    const RaceRun* previous = nullptr;
    for (const RaceRun& run : round.runs) {
      const bool is_next = previous == nullptr || previous->entrant != run.entrant;
      if (is_next && !IsRival(race, run.entrant)) ++counts[run.stage];
      previous = &run;
    }
  }
  return counts;
}

// How many entrants a stage takes, if the stage before it has had `before`. Every entrant of the
// tuning stage goes on.
std::size_t QuotaOf(const Race& race, std::size_t stage, std::size_t before) {
  return race.stages()[stage - 1].Tunes() ? before : before / kOneGoesOnIn;
}

// How many of the previous stage's best are promoted at the end of the race, even if the quota is
// used up. It is `keep` for the last rung, twice that for the rung before, and so on.
std::size_t LeadersFor(const Rules& rules, const Race& race, std::size_t stage) {
  return rules.keep * (race.stages().back().rung + 1 - race.stages()[stage].rung);
}

void AddRuns(const Race& race, std::size_t entrant, std::size_t index, Round& round) {
  const Stage& stage = race.stages()[index];
  const Variant best = index == 0 ? Variant() : race.StandingsOf(entrant).back().best;
  std::vector<Variant> variants = {best};
  for (std::size_t point = 1; point < stage.points; ++point)
    variants.push_back({point, best.doublings});
  if (stage.tries_gains &&
      formula::InputGainMatters(race.entrants()[entrant].formula, /*match_output=*/true)) {
    for (const int step : {-1, 1}) variants.push_back({best.point, best.doublings + step});
    // A formula may bend at several scales, and its author may have meant another than the first.
    const int as_written = static_cast<int>(std::lround(-std::log2(race.entrants()[entrant].gain)));
    if (index == 0 && race.entrants()[entrant].origin == Origin::kGiven && std::abs(as_written) > 1)
      variants.push_back({best.point, as_written});
  }
  for (const Variant& variant : variants) {
    for (std::size_t seed = 0; seed < stage.seeds; ++seed)
      round.runs.push_back({entrant, index, variant, stage.first_seed + seed});
  }
}

// The rivals all go on, and so do the best of the others, as far as the quotas allow.
void Promote(const Race& race, Round& round) {
  const std::vector<std::size_t> entries = CountEntries(race);
  // The longest runs come first, so that the short ones fill the end of the round.
  for (std::size_t stage = entries.size() - 1; stage > 0; --stage) {
    const auto is_ready = [&](std::size_t id) { return race.StandingsOf(id).size() == stage; };
    for (std::size_t id = 0; id < race.entrants().size() && IsRival(race, id); ++id) {
      if (is_ready(id)) AddRuns(race, id, stage, round);
    }
    std::size_t taken = entries[stage];
    for (const std::size_t id : race.Ranking(stage - 1)) {
      if (taken >= QuotaOf(race, stage, entries[stage - 1])) break;
      if (IsRival(race, id) || !is_ready(id)) continue;
      AddRuns(race, id, stage, round);
      ++taken;
    }
  }
}

std::vector<std::size_t> BestOf(const Race& race, std::size_t stage, std::size_t count) {
  std::vector<std::size_t> best;
  for (const std::size_t id : race.Ranking(stage)) {
    if (best.size() == count) break;
    if (!IsRival(race, id)) best.push_back(id);
  }
  return best;
}

// For the end of the race, when no more formulas will enter. It promotes the leaders that the
// quotas left behind, at the earliest stage that has any.
void PromoteLeaders(const Rules& rules, const Race& race, Round& round) {
  for (std::size_t stage = 1; stage < race.stages().size() && round.runs.empty(); ++stage) {
    for (const std::size_t id : BestOf(race, stage - 1, LeadersFor(rules, race, stage))) {
      if (race.StandingsOf(id).size() == stage) AddRuns(race, id, stage, round);
    }
  }
}

Finish ChooseFinalists(const Rules& rules, const Race& race) {
  Finish finish{.budget = rules.propose ? rules.budget : 0,
                .keep = rules.confirms ? rules.keep : 0};
  if (!rules.confirms) return finish;
  const std::size_t last = race.stages().size() - 1;
  const std::vector<std::size_t> earlier = race.Finalists();
  finish.finalists = BestOf(race, last, rules.keep);
  std::erase_if(finish.finalists, [&](std::size_t id) { return std::ranges::count(earlier, id); });
  if (finish.finalists.empty()) return finish;
  // One run that diverged must not hand the finalists an easier rival.
  const auto loss_of = [&](std::size_t rival) {
    return race.StandingsOf(rival).back().surviving_loss.value_or(INFINITY);
  };
  finish.baseline = race.Baseline().value_or(
      std::ranges::min(std::views::iota(std::size_t{0}, rules.rivals.size()), {}, loss_of));
  return finish;
}

// The most entrants, besides the rivals, that each stage can come to have if that many more enter.
std::vector<std::size_t> MostEntries(const Rules& rules, const Race& race, std::size_t newcomers) {
  std::vector<std::size_t> most = CountEntries(race);
  if (newcomers == 0 && IsOver(rules, race)) return most;
  most[0] += newcomers;
  for (std::size_t i = 1; i < most.size(); ++i) {
    const std::size_t by_quota = std::max(most[i], QuotaOf(race, i, most[i - 1]));
    most[i] = std::min(most[i - 1], by_quota + LeadersFor(rules, race, i));
  }
  return most;
}

std::vector<std::int64_t> RunsOfStages(const Rules& rules, const Race& race,
                                       const std::vector<std::size_t>& entries) {
  std::vector<std::int64_t> runs;
  for (std::size_t i = 0; i < entries.size(); ++i)
    runs.push_back(static_cast<std::int64_t>(entries[i] + rules.rivals.size()) *
                   race.stages()[i].runs());
  return runs;
}

// How many more formulas, up to `limit`, are available to enter and fit within the budget.
std::size_t CountNewcomers(const Rules& rules, const Race& race, std::size_t limit) {
  const Finish* finish = FinishOf(rules, race);
  if (!rules.propose) limit = std::min(limit, Waiting(rules, race).size());
  // A finish may leave a few runs unused, which must not start evolution again.
  if (rules.propose && finish != nullptr && rules.budget <= finish->budget) return 0;
  const auto fits = [&](std::size_t n) { return LeastBudget(rules, race, n) <= rules.budget; };
  if (limit == 0 || fits(limit)) return limit;
  const auto counts = std::views::iota(std::size_t{1}, limit);
  return static_cast<std::size_t>(std::ranges::partition_point(counts, fits) - counts.begin());
}

std::size_t SizeOfAGeneration(const Rules& rules, const Race& race) {
  // The user's formulas do not depend on the scores, so they need not wait for any.
  if (!rules.propose) return kLargestGeneration;
  return std::clamp(race.entrants().size() / kEntrantsForEachNewcomer, kSmallestGeneration,
                    kLargestGeneration);
}

void Enter(const Rules& rules, std::size_t count, Race& race) {
  Field& field = race.field();
  if (field.entrants().empty()) {
    for (const Entrant& rival : rules.rivals) field.Add(field.Screen(rival));
  }
  for (const Entrant* given : Waiting(rules, race)) {
    Entrant entrant = field.Screen(*given);
    if (entrant.dropped.empty() && count == 0) break;
    count -= entrant.dropped.empty() ? 1 : 0;
    field.Add(std::move(entrant));
  }
  if (rules.propose && count > 0) rules.propose(count, race);
}

}  // namespace

std::vector<const Entrant*> Waiting(const Rules& rules, const Race& race) {
  std::set<std::string_view> entered;
  for (const Entrant& entrant : race.entrants()) {
    if (entrant.origin == Origin::kGiven) entered.insert(entrant.text);
  }
  std::vector<const Entrant*> waiting;
  for (const Entrant& given : rules.given) {
    if (entered.insert(given.text).second) waiting.push_back(&given);
  }
  return waiting;
}

bool IsOver(const Rules& rules, const Race& race) { return FinishOf(rules, race) != nullptr; }

std::vector<std::int64_t> MostRunsOfStages(const Rules& rules, const Race& race) {
  const std::size_t newcomers = CountNewcomers(rules, race, static_cast<std::size_t>(rules.budget));
  return RunsOfStages(rules, race, MostEntries(rules, race, newcomers));
}

std::int64_t LeastBudget(const Rules& rules, const Race& race, std::size_t newcomers) {
  const std::vector<std::size_t> entries = MostEntries(rules, race, newcomers);
  const std::vector<std::int64_t> of_stages = RunsOfStages(rules, race, entries);
  const std::int64_t runs = std::reduce(of_stages.begin(), of_stages.end());
  std::size_t finalists = race.Finalists().size();
  if (rules.confirms && (newcomers > 0 || !IsOver(rules, race)))
    finalists = std::min(entries.back(), finalists + rules.keep);
  if (finalists == 0) return runs;
  return runs + rules.runs_of_the_baseline +
         static_cast<std::int64_t>(finalists) * rules.runs_of_a_finalist;
}

bool PlanRound(const Rules& rules, Race& race) {
  if (race.HasOpenRound()) return false;
  const std::size_t newcomers = CountNewcomers(rules, race, SizeOfAGeneration(rules, race));
  if (newcomers == 0 && IsOver(rules, race)) return false;

  Round& round = race.BeginRound();
  Promote(race, round);
  Enter(rules, newcomers, race);
  for (std::size_t id = round.first_entrant; id < race.entrants().size(); ++id) {
    if (race.entrants()[id].dropped.empty()) AddRuns(race, id, 0, round);
  }
  if (round.runs.empty()) PromoteLeaders(rules, race, round);
  if (round.runs.empty()) round.finish = ChooseFinalists(rules, race);
  return true;
}

}  // namespace uelu::search
