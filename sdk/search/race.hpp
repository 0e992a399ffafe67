// A race of formulas: its rounds so far, and where each entrant stands. rounds.hpp plans the next.
#ifndef UELU_SDK_SEARCH_RACE_HPP_
#define UELU_SDK_SEARCH_RACE_HPP_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sdk/search/field.hpp"

namespace uelu::search {

// An entrant goes through the stages in order, for as long as it is among the best. There is a
// stage for each rung and, if settings are tuned, one more before the last rung's, which tunes
// them.
struct Stage {
  std::size_t rung = 0;
  std::size_t first_seed = 0;  // no two stages share a seed
  std::size_t seeds = 1;
  // How many combinations of the tuned settings it tries, and whether it tries half and twice the
  // input gain too. Later stages go on with the best of those.
  std::size_t points = 1;
  bool tries_gains = false;

  // Whether it is the stage that tunes for the last rung.
  bool Tunes() const { return rung > 0 && (points > 1 || tries_gains); }
  // The most for one entrant. On the first rung, a gain near to the one that it was written with
  // may be tried too.
  std::int64_t runs() const {
    return static_cast<std::int64_t>(seeds * (points + (!tries_gains ? 0 : rung == 0 ? 3 : 2)));
  }
};

// Where a race tries other input gains.
enum class GainTuning { kNowhere, kLastRung, kFirstAndLastRung };

// `rungs` is at least 2. An entrant starts at the first of the `points`.
std::vector<Stage> StagesOf(std::size_t rungs, std::size_t points,
                            GainTuning gains = GainTuning::kNowhere);

// The values at which an entrant runs.
struct Variant {
  std::size_t point = 0;
  int doublings = 0;  // of the input gain with which it entered

  bool operator==(const Variant&) const = default;
};

struct Outcome {
  // The validation score, negated if more is better. Empty if the run diverged, was unstable or
  // failed.
  std::optional<double> loss{};
  double seconds = 0;
};

struct RaceRun {
  std::size_t entrant = 0;
  std::size_t stage = 0;
  Variant variant{};
  std::size_t seed = 0;
};

// The end of the race, until it is given more runs or more formulas.
struct Finish {
  std::int64_t budget = 0;                // that evolution had then; 0 if it was not evolving
  std::size_t keep = 0;                   // how many finalists it was asked for
  std::vector<std::size_t> finalists{};   // those that no earlier finish chose, the best first
  std::optional<std::size_t> baseline{};  // the best rival, if there are finalists
};

// The runs that are due at one time.
struct Round {
  std::size_t first_entrant = 0;  // of those that entered in this round
  std::vector<RaceRun> runs{};
  std::vector<Outcome> outcomes{};  // one for each run, once they have all ended
  std::optional<Finish> finish{};   // in place of runs

  bool IsOpen() const { return outcomes.size() < runs.size(); }
};

// What an entrant scored at one stage.
struct Standing {
  std::optional<double> loss{};  // the mean over the seeds, at its best; empty as in Outcome
  Variant best{};
  std::optional<double> surviving_loss{};  // the mean over those of its seeds that have a loss
  double seconds = 0;                      // the mean of its runs'
  std::int64_t race_runs = 0;              // up to and with its last
};

class Race {
 public:
  Race(std::vector<Stage> stages, std::vector<Activation> named, Goal goal = {});

  // Begins a round. Its entrants are those that are added to the field until the next one begins.
  Round& BeginRound();
  // Ends the last round, which is open.
  void Score(std::vector<Outcome> outcomes);

  Field& field() { return field_; }
  const Field& field() const { return field_; }
  const std::vector<Entrant>& entrants() const { return field_.entrants(); }
  const std::vector<Stage>& stages() const { return stages_; }
  const std::vector<Round>& rounds() const { return rounds_; }
  bool HasOpenRound() const { return !rounds_.empty() && rounds_.back().IsOpen(); }
  std::int64_t runs_done() const { return runs_done_; }

  // One for each stage that the entrant has finished.
  std::span<const Standing> StandingsOf(std::size_t entrant) const;
  // The entrants that have a loss at that stage, the best first, with the rivals among them.
  const std::vector<std::size_t>& Ranking(std::size_t stage) const { return rankings_.at(stage); }

  // Those of every finish so far.
  std::vector<std::size_t> Finalists() const;
  std::optional<std::size_t> Baseline() const;

 private:
  std::vector<Stage> stages_;
  Field field_;
  std::vector<Round> rounds_;
  std::vector<std::vector<Standing>> standings_;    // by entrant
  std::vector<std::vector<std::size_t>> rankings_;  // by stage
  std::int64_t runs_done_ = 0;
};

}  // namespace uelu::search

#endif  // UELU_SDK_SEARCH_RACE_HPP_
