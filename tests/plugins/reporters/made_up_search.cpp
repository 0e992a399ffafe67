#include "tests/plugins/reporters/made_up_search.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <uelu/definition.hpp>

namespace uelu::testing {

SearchCandidate MadeUpCandidate(const std::string& name, const std::vector<double>& scores,
                                std::uint32_t flags, double slope) {
  SearchCandidate candidate{
      .name = name,
      .text = "leaky(z) + " + name,
      .formula = Define("f", "f", [slope](const Expr& z) { return max(z, slope * z); }).formula,
      .flags = flags,
      .origin = (flags & UELU_CANDIDATE_RIVAL) != 0 ? "rival" : "evolved"};
  for (const double score : scores) candidate.scores.push_back({score, 1.5, 0});
  return candidate;
}

SearchResults MadeUpRace(std::vector<SearchCandidate> candidates) {
  SearchResults search{"toy",
                       UELU_SEARCH_RACE_IS_OVER,
                       {"val_loss", "Val. loss", UELU_METRIC_LOWER_IS_BETTER, 3},
                       {"rounds = 3, 1 seed", "rounds = 6, 2 seeds", "rounds = 12, 3 seeds"},
                       std::move(candidates)};
  for (SearchCandidate& candidate : search.candidates) {
    for (UeluRungScore& score : candidate.scores) score.race_runs = ++search.race_runs;
  }
  return search;
}

SearchResults MadeUpSearch(std::size_t count) {
  std::mt19937 random(1);
  const auto uniform = [&] { return (static_cast<double>(random()) + 0.5) / 0x1p32; };
  const auto noise = [&] { return uniform() + uniform() + uniform() - 1.5; };
  std::vector<SearchCandidate> candidates = {
      MadeUpCandidate("relu", {2.53, 2.23, 1.93}, UELU_CANDIDATE_RIVAL, 0),
      MadeUpCandidate("best", {2.5, 2.2, 1.9}, UELU_CANDIDATE_RIVAL | UELU_CANDIDATE_BASELINE)};
  std::vector<std::pair<std::size_t, double>> racing;  // places, and true differences from `best`
  for (std::size_t i = 0; i < count; ++i) {
    racing.emplace_back(candidates.size(), i % 23 == 7    ? 40
                                           : i % 29 == 11 ? INFINITY
                                                          : -0.02 - 0.1 * std::log(uniform()));
    candidates.push_back(MadeUpCandidate("f" + std::to_string(i), {}, 0, noise() / 2));
    candidates.back().cost = std::exp(1.5 * noise());
  }
  for (const double level : {2.5, 2.2, 1.9}) {
    for (const auto& [place, truth] : racing) {
      const double score = level + truth + 0.02 * noise();
      candidates[place].scores.push_back({std::isfinite(score) ? score : NAN, 1.5, 0});
    }
    const auto loss = [&](const auto& entry) {
      return candidates[entry.first].scores.back().score;
    };
    std::erase_if(racing, [&](const auto& entry) { return std::isnan(loss(entry)); });
    std::ranges::sort(racing, {}, loss);
    racing.resize(std::min(racing.size(), std::max<std::size_t>(racing.size() / 4, 3)));
  }
  for (std::size_t i = 0; i < std::min<std::size_t>(racing.size(), 3); ++i)
    candidates[racing[i].first].flags = UELU_CANDIDATE_FINALIST;
  return MadeUpRace(std::move(candidates));
}

}  // namespace uelu::testing
