#include "plugins/reporters/analysis/search.hpp"

#include <algorithm>

namespace uelu::reporters {
namespace {

bool HasRunsLeft(const ExperimentReport& experiment, const ArmReport& arm) {
  if (experiment.results->design.IsTuned() && arm.arm->tuned.values.empty()) return true;
  const auto is_unfinished = [](const RunResult& run) { return run.status < UELU_RUN_DONE; };
  const auto is_tuning = [](const statistics::CandidateScore& at) { return at.unfinished > 0; };
  return std::ranges::any_of(arm.arm->runs, is_unfinished) ||
         std::ranges::any_of(arm.candidates, is_tuning);
}

Confirmation::State StateOf(const ExperimentReport& experiment, const Comparison& c) {
  using enum Confirmation::State;
  const ArmReport& arm = experiment.arms[c.arm];
  const ArmReport& baseline = experiment.arms[experiment.baseline];
  if (experiment.Wins(arm)) return kBetter;
  // A sequential test that has stopped is over, though the baseline may run on for another arm.
  const bool has_stopped = c.standing && c.standing->HasStopped();
  if (!has_stopped && (HasRunsLeft(experiment, arm) || HasRunsLeft(experiment, baseline)))
    return kUnfinished;
  if (c.IsWithheld()) return kWithheld;
  return c.IsStillRunning() || c.pairs == 0 ? kUnfinished : kNotBetter;
}

Confirmation ConfirmationIn(const ExperimentResults& results, const StudyReport& study,
                            const SearchCandidate& finalist, const SearchCandidate* baseline) {
  const Arm* arm = results.Find(finalist.name);
  const Arm* rival = baseline == nullptr ? nullptr : results.Find(baseline->name);
  if (arm == nullptr || rival == nullptr) return {&results, Confirmation::State::kAbsent};
  const auto experiment = std::ranges::find(study, &results, &ExperimentReport::results);
  if (experiment == study.end()) return {&results};
  if (experiment->arms[experiment->baseline].arm != rival)
    return {&results, Confirmation::State::kAbsent};
  for (const Comparison& c : experiment->comparisons) {
    if (experiment->arms[c.arm].arm == arm)
      return {&results, StateOf(*experiment, c), &*experiment, &c};
  }
  return {&results};
}

Finalist FinalistOf(const Placing& placing, const SearchReport& search,
                    const ReportRequest& request, const StudyReport& study) {
  Finalist finalist{placing};
  const std::size_t last = search.rungs.size() - 1;
  const std::optional<double> own = ScoreOn(*placing.candidate, last);
  if (own && search.baseline != nullptr && ScoreOn(*search.baseline, last))
    finalist.race_difference = *own - *ScoreOn(*search.baseline, last);
  for (const ExperimentResults& results : request.experiments) {
    finalist.confirmations.push_back(
        ConfirmationIn(results, study, *placing.candidate, search.baseline));
  }
  return finalist;
}

std::size_t CountEndedRuns(const std::vector<ExperimentResults>& experiments) {
  std::size_t count = 0;
  for (const ExperimentResults& results : experiments) {
    for (const Arm& arm : results.arms) {
      count += std::ranges::count_if(
          arm.runs, [](const RunResult& run) { return run.status >= UELU_RUN_DONE; });
    }
    count += CountEndedRuns(results.candidates) + CountEndedRuns(results.lengths);
  }
  return count;
}

SearchCounts CountsOf(const ReportRequest& request) {
  SearchCounts counts{.confirmation_runs = CountEndedRuns(request.experiments)};
  for (const SearchCandidate& candidate : request.search->candidates) {
    const std::string_view status = StatusOf(candidate);
    ++(status == "rival"     ? counts.rivals
       : status == "dropped" ? counts.dropped
       : status == "waiting" ? counts.waiting
                             : counts.trained);
    if (status == "diverged") ++counts.diverged;
  }
  counts.candidates = counts.trained + counts.dropped + counts.waiting;
  return counts;
}

SearchOutcome OutcomeOf(const SearchReport& search) {
  using State = Confirmation::State;
  const auto any = [&](State state) {
    return std::ranges::count(search.finalists, state, &Finalist::state) > 0;
  };
  if (any(State::kAbsent)) return SearchOutcome::kPartial;
  if (any(State::kBetter)) return SearchOutcome::kConfirmed;
  if (!search.results->Is(UELU_SEARCH_RACE_IS_OVER)) return SearchOutcome::kRacing;
  if (any(State::kUnfinished)) return SearchOutcome::kConfirming;
  if (any(State::kWithheld)) return SearchOutcome::kWithheld;
  if (!search.finalists.empty()) return SearchOutcome::kNothingFound;
  const bool any_survivor = std::ranges::any_of(search.board, [&](const Placing& placing) {
    return placing.rung == search.rungs.size() - 1 && !placing.candidate->Is(UELU_CANDIDATE_RIVAL);
  });
  return any_survivor ? SearchOutcome::kUnconfirmed : SearchOutcome::kNoSurvivors;
}

}  // namespace

const Confirmation* Finalist::Deciding() const {
  const Confirmation* deciding = nullptr;
  for (const Confirmation& confirmation : confirmations) {
    if (deciding == nullptr || confirmation.state <= deciding->state) deciding = &confirmation;
  }
  return deciding;
}

Confirmation::State Finalist::state() const {
  return confirmations.empty() ? Confirmation::State::kUnfinished : Deciding()->state;
}

std::string_view NameOf(SearchOutcome outcome) {
  switch (outcome) {
    case SearchOutcome::kConfirmed:
      return "confirmed";
    case SearchOutcome::kNothingFound:
      return "nothing_found";
    case SearchOutcome::kWithheld:
      return "withheld";
    case SearchOutcome::kConfirming:
      return "confirming";
    case SearchOutcome::kRacing:
      return "racing";
    case SearchOutcome::kUnconfirmed:
      return "unconfirmed";
    case SearchOutcome::kNoSurvivors:
      return "no_survivors";
    case SearchOutcome::kPartial:
      break;
  }
  return "partial";
}

std::optional<SearchReport> AnalyzeSearch(const ReportRequest& request, const StudyReport& study) {
  if (!request.search) return std::nullopt;
  SearchReport search{
      .results = &*request.search,
      .caveat = Caveat(request.search->results_flags, request.search->dataset_flags),
      .rungs = RungsOf(*request.search),
      .most_rows = MostArms(request.settings),
      .counts = CountsOf(request)};
  search.board = Leaderboard(*request.search, search.rungs);
  for (const Placing& placing : search.board) {
    if (placing.candidate->Is(UELU_CANDIDATE_BASELINE)) search.baseline = placing.candidate;
  }
  for (const Placing& placing : search.board) {
    bool is_shown =
        placing.candidate == search.baseline || (placing.rank && *placing.rank <= search.most_rows);
    if (placing.candidate->Is(UELU_CANDIDATE_FINALIST)) {
      search.finalists.push_back(FinalistOf(placing, search, request, study));
      is_shown = is_shown || search.finalists.back().IsConfirmed();
    }
    if (is_shown) search.leaders.push_back(placing);
  }
  std::ranges::stable_partition(search.finalists, &Finalist::IsConfirmed);
  search.outcome = OutcomeOf(search);
  return search;
}

}  // namespace uelu::reporters
