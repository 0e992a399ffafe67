#include "sdk/search/race.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

namespace uelu::search {
namespace {

constexpr std::size_t kSeedsOfAMiddleRung = 2;
constexpr std::size_t kSeedsOfTheLastRung = 3;

// One entrant's runs at one stage, as they are added up.
class Tally {
 public:
  // The runs of one variant come together.
  void Add(const Variant& variant, const Outcome& outcome, std::int64_t race_runs) {
    if (sums_.empty() || sums_.back().variant != variant) sums_.push_back({variant});
    Sum& sum = sums_.back();
    sum.losses += outcome.loss.value_or(0);
    ++(outcome.loss ? sum.survivors : sum.lost);
    seconds_ += outcome.seconds;
    ++runs_;
    race_runs_ = race_runs;
  }

  Standing ToStanding() const {
    const Sum best =
        std::ranges::min(sums_, {}, [](const Sum& sum) { return std::pair(sum.lost, sum.Mean()); });
    return {best.lost == 0 ? best.Mean() : std::nullopt, best.variant, best.Mean(),
            seconds_ / runs_, race_runs_};
  }

 private:
  struct Sum {
    Variant variant;
    double losses = 0;
    int survivors = 0;
    int lost = 0;

    std::optional<double> Mean() const {
      return survivors == 0 ? std::nullopt : std::optional(losses / survivors);
    }
  };

  std::vector<Sum> sums_;
  double seconds_ = 0;
  int runs_ = 0;
  std::int64_t race_runs_ = 0;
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

Race::Race(std::vector<Stage> stages, std::vector<Activation> named, Goal goal)
    : stages_(std::move(stages)),
      field_(std::move(named), std::move(goal)),
      rankings_(stages_.size()) {}

Round& Race::BeginRound() { return rounds_.emplace_back(entrants().size()); }

void Race::Score(std::vector<Outcome> outcomes) {
  Round& round = rounds_.back();
  round.outcomes = std::move(outcomes);
  std::map<std::pair<std::size_t, std::size_t>, Tally> tallies;  // by stage and entrant
  for (std::size_t i = 0; i < round.runs.size(); ++i) {
    const RaceRun& run = round.runs[i];
    tallies[{run.stage, run.entrant}].Add(run.variant, round.outcomes.at(i), ++runs_done_);
  }
  standings_.resize(entrants().size());
  for (const auto& [key, tally] : tallies) {
    const auto [stage, entrant] = key;
    const std::optional<double> loss = standings_.at(entrant).emplace_back(tally.ToStanding()).loss;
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
