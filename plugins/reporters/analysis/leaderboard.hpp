// Ranking a search's candidates by their scores in the race. Those scores chose the finalists, so
// they are biased and support no verdict.
#ifndef UELU_PLUGINS_REPORTERS_ANALYSIS_LEADERBOARD_HPP_
#define UELU_PLUGINS_REPORTERS_ANALYSIS_LEADERBOARD_HPP_

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <uelu/search.hpp>
#include <vector>

namespace uelu::reporters {

// Empty if the candidate has not finished that rung, or diverged on it.
std::optional<double> ScoreOn(const SearchCandidate& candidate, std::size_t rung);
// 1 if a higher score is better, and -1 if a lower one is.
int DirectionOf(const SearchResults& search);
// Whether the candidate ran, but has no score on the last rung that it reached.
bool HasDiverged(const SearchCandidate& candidate);
// "rival", "finalist", "dropped", "waiting", "diverged" or "raced".
std::string_view StatusOf(const SearchCandidate& candidate);
// The candidate's name, in one short line.
std::string LabelOf(const SearchCandidate& candidate);

struct RaceRung {
  const SearchCandidate* best_rival = nullptr;  // null if no rival has a score on it
  std::size_t entered = 0;                      // the candidates that ran it, without the rivals
  // Spearman's correlation of their scores with those on the next rung, and how many have both.
  // It is empty for fewer than three, or if all tie on one of the two rungs.
  std::optional<double> correlation{};
  std::size_t pairs = 0;
};

std::vector<RaceRung> RungsOf(const SearchResults& search);

struct Placing {
  const SearchCandidate* candidate = nullptr;
  std::optional<std::size_t> rank{};   // from 1; this and the rest are empty if it has no score
  std::optional<std::size_t> rung{};   // the highest on which it has a score, from 0
  std::optional<double> score{};       // on that rung
  std::optional<double> difference{};  // that score minus the best rival's on that rung
};

// Every candidate, by its highest rung and then its score there. Those with no score follow: the
// diverged, the waiting and, last, the dropped.
std::vector<Placing> Leaderboard(const SearchResults& search, const std::vector<RaceRung>& rungs);

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_ANALYSIS_LEADERBOARD_HPP_
