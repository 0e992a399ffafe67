// What a search found: the results of its race, and of the confirmation that tests its finalists.
#ifndef UELU_PLUGINS_REPORTERS_ANALYSIS_SEARCH_HPP_
#define UELU_PLUGINS_REPORTERS_ANALYSIS_SEARCH_HPP_

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plugins/reporters/analysis/leaderboard.hpp"
#include "plugins/reporters/analysis/study.hpp"

namespace uelu::reporters {

// A finalist in one experiment of the confirmation.
struct Confirmation {
  // From worst to best. A finalist's overall state is its worst in any experiment.
  enum class State {
    kAbsent,  // the report lacks the finalist, or the best rival
    kUnfinished,
    kNotBetter,
    kWithheld,
    kBetter,  // and no run of its own diverged or was unstable
  };

  const ExperimentResults* results = nullptr;
  State state = State::kUnfinished;
  // Both are null until it has been compared with the best rival.
  const ExperimentReport* experiment = nullptr;
  const Comparison* comparison = nullptr;
};

struct Finalist {
  Placing placing;
  std::optional<double> race_difference{};    // its score minus the baseline's, on the last rung
  std::vector<Confirmation> confirmations{};  // one for each experiment

  // The confirmation that decides its state; of several, the last. Null if there is none.
  const Confirmation* Deciding() const;
  Confirmation::State state() const;
  bool IsConfirmed() const { return state() == Confirmation::State::kBetter; }
};

enum class SearchOutcome {
  kConfirmed,     // a finalist beat the best rival in every experiment
  kNothingFound,  // the confirmation is over, and none did
  kWithheld,      // none is confirmed, and the verdict on one is withheld
  kConfirming,
  kRacing,
  kUnconfirmed,  // the race is over, and no confirmation was asked for
  kNoSurvivors,  // the race is over, and only rivals have a score on its last rung
  kPartial,      // the report lacks a finalist, or the best rival
};

// The outcome's name in comparisons.json.
std::string_view NameOf(SearchOutcome outcome);

// The first five counts exclude the rivals.
struct SearchCounts {
  std::size_t candidates = 0;
  std::size_t trained = 0;
  std::size_t diverged = 0;  // of those that were trained
  std::size_t dropped = 0;
  std::size_t waiting = 0;
  std::size_t rivals = 0;
  std::size_t confirmation_runs = 0;  // that have ended, with those of tuning
};

// It holds pointers into the request and its StudyReport, which must outlive it.
struct SearchReport {
  const SearchResults* results = nullptr;
  std::string caveat{};                       // as an experiment's
  const SearchCandidate* baseline = nullptr;  // null until there are finalists
  std::vector<RaceRung> rungs{};
  std::vector<Placing> board{};       // every candidate
  std::vector<Placing> leaders{};     // the board's top, the baseline and the confirmed finalists
  std::vector<Finalist> finalists{};  // the confirmed ones first, and otherwise as on the board
  std::size_t most_rows = 0;          // the most candidates that a table shows
  SearchCounts counts{};
  SearchOutcome outcome = SearchOutcome::kRacing;
};

// Empty if the request is not a search's. `study` is what Analyze makes of the request.
std::optional<SearchReport> AnalyzeSearch(const ReportRequest& request, const StudyReport& study);

// search_findings.cpp
// The outcome, in a sentence or two.
std::string Headline(const SearchReport& search);
// What follows the headline: the effects or what they rule out, the warnings and the counts.
std::vector<std::string> SearchFindings(const SearchReport& search);
// How the candidates were raced, and why that is no evidence.
std::string SearchMethod(const SearchReport& search);

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_ANALYSIS_SEARCH_HPP_
