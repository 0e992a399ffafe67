#include "sdk/search/race.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <utility>

namespace uelu::search {
namespace {

constexpr std::size_t kSeedsOfAMiddleRung = 2;
constexpr std::size_t kSeedsOfTheLastRung = 3;

// One entrant's runs at one stage, as they are added up.
struct Tally {
  std::vector<std::pair<Variant, double>> sums{};  // infinite where a run had no loss
  double seconds = 0;
  double runs = 0;
  std::int64_t race_runs = 0;

  Standing ToStanding(const Stage& stage) const {
    const auto best = std::ranges::min_element(sums, {}, &decltype(sums)::value_type::second);
    const double loss = best->second / static_cast<double>(stage.seeds);
    return {std::isfinite(loss) ? std::optional(loss) : std::nullopt, best->first, seconds / runs,
            race_runs};
  }
};

}  // namespace

std::vector<Stage> StagesOf(std::size_t rungs, std::size_t points, GainTuning gains) {
  std::vector<Stage> stages = {{.tries_gains = gains == GainTuning::kFirstAndLastRung}};
  const auto add = [&](Stage stage) {
    stage.first_seed = stages.back().first_seed + stages.back().seeds;
    stages.push_back(stage);
  };
  for (std::size_t rung = 1; rung + 1 < rungs; ++rung)
    add({.rung = rung, .seeds = kSeedsOfAMiddleRung});
  const Stage tuning{
      .rung = rungs - 1, .points = points, .tries_gains = gains != GainTuning::kNowhere};
  if (tuning.Tunes()) add(tuning);
  add({.rung = rungs - 1, .seeds = kSeedsOfTheLastRung});
  return stages;
}

Race::Race(std::vector<Stage> stages, std::vector<Activation> named)
    : stages_(std::move(stages)), field_(std::move(named)), rankings_(stages_.size()) {}

Round& Race::BeginRound() { return rounds_.emplace_back(entrants().size()); }

void Race::Score(std::vector<Outcome> outcomes) {
  Round& round = rounds_.back();
  round.outcomes = std::move(outcomes);
  std::map<std::pair<std::size_t, std::size_t>, Tally> tallies;  // by stage and entrant
  for (std::size_t i = 0; i < round.runs.size(); ++i) {
    const RaceRun& run = round.runs[i];
    Tally& tally = tallies[{run.stage, run.entrant}];
    if (tally.sums.empty() || tally.sums.back().first != run.variant)
      tally.sums.emplace_back(run.variant, 0);
    tally.sums.back().second += round.outcomes.at(i).loss.value_or(INFINITY);
    tally.seconds += round.outcomes[i].seconds;
    ++tally.runs;
    tally.race_runs = ++runs_done_;
  }
  standings_.resize(entrants().size());
  for (const auto& [key, tally] : tallies) {
    const auto [stage, entrant] = key;
    const std::optional<double> loss =
        standings_.at(entrant).emplace_back(tally.ToStanding(stages_.at(stage))).loss;
    if (!loss) continue;
    const auto loss_of = [&](std::size_t other) { return standings_[other].at(stage).loss; };
    std::vector<std::size_t>& ranking = rankings_[stage];
    ranking.insert(std::ranges::upper_bound(ranking, loss, {}, loss_of), entrant);
  }
}

std::span<const Standing> Race::StandingsOf(std::size_t entrant) const {
  return entrant < standings_.size() ? standings_[entrant] : std::span<const Standing>();
}

std::vector<std::size_t> Race::Finalists() const {
  std::vector<std::size_t> finalists;
  for (const Round& round : rounds_) {
    if (round.finish) std::ranges::copy(round.finish->finalists, std::back_inserter(finalists));
  }
  return finalists;
}

std::optional<std::size_t> Race::Baseline() const {
  for (const Round& round : rounds_) {
    if (round.finish && round.finish->baseline) return round.finish->baseline;
  }
  return std::nullopt;
}

}  // namespace uelu::search
