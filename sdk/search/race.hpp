// A race of formulas by successive halving: its rounds so far, and where each entrant stands.
// rounds.hpp plans the next round.
#ifndef UELU_SDK_SEARCH_RACE_HPP_
#define UELU_SDK_SEARCH_RACE_HPP_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sdk/search/field.hpp"

namespace uelu::search {

// An entrant goes through the stages in order, for as long as it is among the best. There is one
// stage for each rung. If any hyperparameter or gain is tuned, the last rung has an extra stage
// first, which does that tuning.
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
  // The most runs that one entrant can have at this stage. On the first rung there may be a third
  // extra gain, near to the scale at which the user wrote the formula.
  std::int64_t runs() const {
    return static_cast<std::int64_t>(seeds * (points + (!tries_gains ? 0 : rung == 0 ? 3 : 2)));
  }
};

// Where a race tries other input gains.
enum class GainTuning { kNowhere, kLastRung, kFirstAndLastRung };

// `rungs` is at least 2. `points` is the number of combinations of the tuned settings. An entrant
// uses combination 0 until the stage that tunes.
std::vector<Stage> StagesOf(std::size_t rungs, std::size_t points,
                            GainTuning gains = GainTuning::kNowhere);

// The hyperparameters of one of an entrant's runs.
struct Variant {
  std::size_t point = 0;  // which combination of the tuned settings
  int doublings = 0;      // its input gain is Entrant::gain * 2^doublings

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
  std::int64_t budget = 0;                // the race's budget then; 0 if it was not evolving
  std::size_t keep = 0;                   // how many finalists it was asked for
  std::vector<std::size_t> finalists{};   // those that no earlier finish chose, the best first
  std::optional<std::size_t> baseline{};  // the best rival, if there are finalists
};

// The runs that are due at one time.
struct Round {
  std::size_t first_entrant = 0;  // the index of the first entrant that joined in this round
  std::vector<RaceRun> runs{};
  std::vector<Outcome> outcomes{};  // one for each run, once they have all ended
  std::optional<Finish> finish{};   // set only in a round that has no runs

  bool IsOpen() const { return outcomes.size() < runs.size(); }
};

// What an entrant scored at one stage.
struct Standing {
  std::optional<double> loss{};  // the best variant's mean; empty if any of its runs has no loss
  Variant best{};
  std::optional<double> surviving_loss{};  // the mean over those of its seeds that have a loss
  double seconds = 0;                      // the mean time of its runs
  std::int64_t race_runs = 0;              // the race's runs so far, including its last
};

class Race {
 public:
  Race(std::vector<Stage> stages, std::vector<Activation> named, Goal goal = {});

  // Begins a round. Its entrants are those that are added to the field until the next one begins.
  Round& BeginRound();
  // Ends the last round, which must be open. `outcomes` has one item for each of its runs.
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

  // The finalists of every Finish so far.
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
