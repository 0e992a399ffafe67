#include "plugins/reporters/analysis/leaderboard.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "plugins/reporters/analysis/wording.hpp"
#include "sdk/statistics/outcome.hpp"

namespace uelu::reporters {
namespace {

// Each value's rank minus the mean rank. Values that tie share the mean of their ranks.
std::vector<double> CentredRanks(const std::vector<double>& values) {
  std::vector<double> sorted = values;
  std::ranges::sort(sorted);
  std::vector<double> ranks;
  for (const double value : values) {
    const auto [first, last] = std::equal_range(sorted.begin(), sorted.end(), value);
    ranks.push_back(static_cast<double>((first - sorted.begin()) - (sorted.end() - last)) / 2);
  }
  return ranks;
}

std::optional<double> RankCorrelation(const std::vector<double>& a, const std::vector<double>& b) {
  const std::vector<double> x = CentredRanks(a);
  const std::vector<double> y = CentredRanks(b);
  double xx = 0;
  double xy = 0;
  double yy = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    xx += x[i] * x[i];
    xy += x[i] * y[i];
    yy += y[i] * y[i];
  }
  if (x.size() < 3 || xx * yy == 0) return std::nullopt;
  return xy / std::sqrt(xx * yy);
}

RaceRung DescribeRung(const SearchResults& search, std::size_t index) {
  RaceRung rung;
  std::vector<double> here;
  std::vector<double> next;
  for (const SearchCandidate& candidate : search.candidates) {
    const std::optional<double> score = ScoreOn(candidate, index);
    if (candidate.Is(UELU_CANDIDATE_RIVAL)) {
      if (score && (rung.best_rival == nullptr ||
                    DirectionOf(search) * (*score - *ScoreOn(*rung.best_rival, index)) > 0))
        rung.best_rival = &candidate;
      continue;
    }
    if (index < candidate.scores.size()) ++rung.entered;
    if (const std::optional<double> later = ScoreOn(candidate, index + 1); score && later) {
      here.push_back(*score);
      next.push_back(*later);
    }
  }
  rung.correlation = RankCorrelation(here, next);
  rung.pairs = here.size();
  return rung;
}

Placing PlacingOf(const SearchCandidate& candidate, const std::vector<RaceRung>& rungs) {
  for (std::size_t rung = rungs.size(); rung-- > 0;) {
    const std::optional<double> score = ScoreOn(candidate, rung);
    if (!score) continue;
    Placing placing{.candidate = &candidate, .rung = rung, .score = score};
    if (const SearchCandidate* rival = rungs[rung].best_rival)
      placing.difference = *score - *ScoreOn(*rival, rung);
    return placing;
  }
  return {&candidate};
}

}  // namespace

std::optional<double> ScoreOn(const SearchCandidate& candidate, std::size_t rung) {
  if (rung >= candidate.scores.size() || !std::isfinite(candidate.scores[rung].score))
    return std::nullopt;
  return candidate.scores[rung].score;
}

int DirectionOf(const SearchResults& search) {
  return statistics::Direction(search.metric) > 0 ? 1 : -1;
}

bool HasDiverged(const SearchCandidate& candidate) {
  return !candidate.scores.empty() && !ScoreOn(candidate, candidate.scores.size() - 1);
}

std::string_view StatusOf(const SearchCandidate& candidate) {
  if (candidate.Is(UELU_CANDIDATE_RIVAL)) return "rival";
  if (candidate.Is(UELU_CANDIDATE_FINALIST)) return "finalist";
  if (!candidate.dropped.empty()) return "dropped";
  if (candidate.scores.empty()) return "waiting";
  return HasDiverged(candidate) ? "diverged" : "raced";
}

std::string LabelOf(const SearchCandidate& candidate) { return ShortLabel(candidate.name); }

std::vector<RaceRung> RungsOf(const SearchResults& search) {
  std::vector<RaceRung> rungs;
  for (std::size_t index = 0; index < search.rungs.size(); ++index)
    rungs.push_back(DescribeRung(search, index));
  return rungs;
}

std::vector<Placing> Leaderboard(const SearchResults& search, const std::vector<RaceRung>& rungs) {
  std::vector<Placing> board;
  for (const SearchCandidate& candidate : search.candidates)
    board.push_back(PlacingOf(candidate, rungs));
  const int direction = DirectionOf(search);
  std::ranges::stable_sort(board, std::greater(), [direction](const Placing& placing) {
    return std::tuple(placing.rung, direction * placing.score.value_or(0),
                      placing.candidate->dropped.empty(), !placing.candidate->scores.empty());
  });
  for (std::size_t i = 0; i < board.size() && board[i].score; ++i) board[i].rank = i + 1;
  return board;
}

}  // namespace uelu::reporters
