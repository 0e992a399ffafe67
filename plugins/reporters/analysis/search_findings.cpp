// The sentences of a search's report. Only the confirmation gives rise to a claim.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "plugins/reporters/analysis/search.hpp"
#include "plugins/reporters/analysis/wording.hpp"
#include "plugins/reporters/output/text.hpp"

namespace uelu::reporters {
namespace {

using FinalistState = Confirmation::State;

constexpr std::size_t kMostFinalistsNamed = 5;

// "a, b and c", or "a, b, c, d and 7 more".
std::string ListOfNames(std::vector<std::string> names) {
  if (const std::size_t count = names.size(); count > kMostFinalistsNamed) {
    names.resize(kMostFinalistsNamed);
    names.back() = absl::StrCat(count - kMostFinalistsNamed + 1, " more");
  }
  if (names.size() < 2) return absl::StrJoin(names, "");
  return absl::StrCat(absl::StrJoin(names.begin(), names.end() - 1, ", "), " and ", names.back());
}

std::vector<std::string> FinalistsIn(FinalistState state, const SearchReport& search) {
  std::vector<std::string> names;
  for (const Finalist& finalist : search.finalists) {
    if (finalist.state() == state) names.push_back(LabelOf(*finalist.placing.candidate));
  }
  return names;
}

// "the best rival, gelu".
std::string BestRival(const SearchReport& search) {
  return search.baseline == nullptr ? "the best rival"
                                    : "the best rival, " + LabelOf(*search.baseline);
}

std::size_t CountExperiments(const SearchReport& search) {
  return search.finalists.empty() ? 0 : search.finalists.front().confirmations.size();
}

// ", in all 3 experiments", or empty if there is only one.
std::string InEveryExperiment(const SearchReport& search) {
  const std::size_t count = CountExperiments(search);
  if (count < 2) return "";
  return count == 2 ? ", in both experiments" : absl::StrCat(", in all ", count, " experiments");
}

std::string WhoIsConfirmed(const SearchReport& search) {
  const std::vector<std::string> names = FinalistsIn(FinalistState::kBetter, search);
  if (names.empty()) return "";
  return absl::StrCat(ListOfNames(names), names.size() == 1 ? " is" : " are", " confirmed to beat ",
                      BestRival(search), InEveryExperiment(search), ".");
}

std::string OutcomeText(const SearchReport& search) {
  const SearchCounts& counts = search.counts;
  switch (search.outcome) {
    case SearchOutcome::kConfirmed:
      return WhoIsConfirmed(search);
    case SearchOutcome::kNothingFound:
      return absl::StrCat("Nothing beat the rivals: no finalist is confirmed to be better than ",
                          BestRival(search), InEveryExperiment(search), ".");
    case SearchOutcome::kWithheld:
      return "The search has no result, since a finalist’s verdict is withheld.";
    case SearchOutcome::kConfirming:
      return "The confirmation is not finished, so the search has no result yet.";
    case SearchOutcome::kRacing:
      return "The race is not finished, so the search has no result yet.";
    case SearchOutcome::kUnconfirmed:
      return "The race is over, but no confirmation was asked for, so the search has no result.";
    case SearchOutcome::kNoSurvivors:
      if (counts.candidates == 0) return "There is nothing to confirm: no candidate entered.";
      return counts.dropped + counts.diverged == counts.candidates
                 ? "There is nothing to confirm: every candidate was dropped or diverged."
                 : "There is nothing to confirm: no candidate has a score on the last rung.";
    case SearchOutcome::kPartial:
      break;
  }
  return absl::StrCat(
      "This report gives no result for the whole search, since it does not compare ",
      ListOfNames(FinalistsIn(FinalistState::kAbsent, search)), " with ", BestRival(search), ".");
}

std::string ConfirmedEffect(const Finalist& finalist) {
  constexpr std::size_t kLongestFormula = 300;
  std::vector<std::string> effects;
  for (const Confirmation& confirmation : finalist.confirmations) {
    const ExperimentReport& experiment = *confirmation.experiment;
    const Comparison& c = *confirmation.comparison;
    effects.push_back(absl::StrCat(
        "In ", experiment.label, ", its ", HeadingWithDirection(experiment.primary),
        c.difference.n > 0 ? " differs by " + DifferenceText(experiment, c) : " wins a sign test",
        ", on ", Counted(c.pairs, "fresh seed"), "."));
  }
  const SearchCandidate& candidate = *finalist.placing.candidate;
  return absl::StrCat(
      LabelOf(candidate), " is ", Shorten(OneLine(candidate.text), kLongestFormula),
      candidate.published.empty() ? "" : ", the published " + ShortLabel(candidate.published), ". ",
      absl::StrJoin(effects, " "));
}

// The largest lead that any finalist's interval allows, in one experiment.
std::string WhatIsRuledOut(const SearchReport& search, std::size_t index) {
  const ExperimentReport* experiment = nullptr;
  double most = -INFINITY;
  std::vector<std::string> unbounded;
  for (const Finalist& finalist : search.finalists) {
    const Confirmation& own = finalist.confirmations[index];
    const auto lead =
        own.comparison == nullptr ? std::nullopt : LeadOf(*own.experiment, *own.comparison);
    if (!lead) {
      unbounded.push_back(LabelOf(*finalist.placing.candidate));
      continue;
    }
    experiment = own.experiment;
    most = std::max(most, lead->interval.high);
  }
  if (experiment == nullptr) return "";
  return absl::StrCat(
      "In ", experiment->label, ", the intervals rule out that any finalist ",
      unbounded.empty() ? "" : "other than " + ListOfNames(unbounded) + " ", "improves on ",
      LabelOf(*search.baseline), "’s ", Heading(experiment->primary),
      most > 0 ? " by more than " + MetricText(most, experiment->primary) : " at all", ".");
}

// Why a finalist that has a verdict of better is not confirmed all the same.
std::vector<std::string> NearMisses(const SearchReport& search) {
  std::vector<std::string> unhealthy;
  std::vector<std::string> in_part;
  for (const Finalist& finalist : search.finalists) {
    const auto better = std::ranges::count_if(finalist.confirmations, [](const Confirmation& own) {
      return own.comparison != nullptr && own.comparison->verdict == "better";
    });
    if (finalist.state() != FinalistState::kNotBetter || better == 0) continue;
    (better == std::ssize(finalist.confirmations) ? unhealthy : in_part)
        .push_back(LabelOf(*finalist.placing.candidate));
  }
  const auto about = [](const std::vector<std::string>& names, const char* opening) {
    return names.empty() ? "" : absl::StrCat(opening, ListOfNames(names), ".");
  };
  return {about(in_part, "Better in only some of the experiments, and so not confirmed: "),
          about(unhealthy, "Better, but with diverged or unstable runs, and so not confirmed: ")};
}

std::vector<std::string> WhatIsOpen(const SearchReport& search) {
  std::vector<std::string> sentences;
  if (const auto names = FinalistsIn(FinalistState::kUnfinished, search); !names.empty())
    sentences.push_back(
        absl::StrCat("The confirmation has runs left for ", ListOfNames(names), "."));
  if (const auto names = FinalistsIn(FinalistState::kWithheld, search); !names.empty()) {
    sentences.push_back(absl::StrCat("The verdict is withheld for ", ListOfNames(names),
                                     "; the confirmation’s tables say why."));
  }
  if (!search.results->Is(UELU_SEARCH_RACE_IS_OVER) && !search.finalists.empty())
    sentences.emplace_back("The race has gone on since these finalists were chosen.");
  if (search.outcome == SearchOutcome::kUnconfirmed)
    sentences.emplace_back("To test its leaders, give `search` again without --no-confirm.");
  return sentences;
}

std::string CountsText(const SearchReport& search) {
  const SearchCounts& counts = search.counts;
  return absl::StrCat(Counted(counts.candidates, "candidate"), " met ",
                      Counted(counts.rivals, "rival"), ": ", counts.trained, " trained, of which ",
                      counts.diverged, " diverged; ", counts.dropped, " dropped before training",
                      counts.waiting > 0 ? absl::StrCat("; ", counts.waiting, " waiting") : "",
                      ". Runs: ", search.results->race_runs, " in the race, and ",
                      counts.confirmation_runs, " in the confirmation.");
}

std::string HowRungsPredict(const SearchReport& search) {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < search.rungs.size(); ++i) {
    if (const RaceRung& rung = search.rungs[i]; rung.correlation) {
      parts.push_back(absl::StrCat(MetricText(*rung.correlation, {.name = "", .decimals = 2}),
                                   " from rung ", i + 1, " to ", i + 2, " (n = ", rung.pairs, ")"));
    }
  }
  if (parts.empty()) return "";
  return absl::StrCat("The scores’ rank correlation is ", absl::StrJoin(parts, ", and "),
                      ". Only the promoted candidates are seen, which lowers it.");
}

}  // namespace

std::string Headline(const SearchReport& search) {
  const bool is_flattered =
      search.results->Is(UELU_SEARCH_NO_TEST_SPLIT) && search.outcome == SearchOutcome::kConfirmed;
  return absl::StrCat(OutcomeText(search),
                      is_flattered ? " That holds only on the data that chose the finalists." : "",
                      search.caveat.empty() ? "" : " [" + search.caveat + "]");
}

std::vector<std::string> SearchFindings(const SearchReport& search) {
  std::vector<std::string> findings;
  if (search.outcome == SearchOutcome::kConfirmed) {
    for (const Finalist& finalist : search.finalists) {
      if (finalist.IsConfirmed() && findings.size() < kMostFinalistsNamed)
        findings.push_back(ConfirmedEffect(finalist));
    }
  }
  if (search.outcome == SearchOutcome::kNothingFound) {
    for (std::size_t i = 0; i < CountExperiments(search); ++i)
      findings.push_back(WhatIsRuledOut(search, i));
  }
  std::ranges::move(NearMisses(search), std::back_inserter(findings));
  std::ranges::move(WhatIsOpen(search), std::back_inserter(findings));
  if (search.results->Is(UELU_SEARCH_NO_TEST_SPLIT)) {
    findings.emplace_back(
        "There is no test split: the confirmation has fresh seeds, but it scores the data that "
        "chose the finalists, which flatters them.");
  }
  if (search.results->role != UELU_ROLE_MLP) {
    findings.push_back(
        absl::StrCat("The candidates are formulas for ", OneLine(search.results->role),
                     ", and all have the baseline’s MLP. Their scale was not tuned."));
  }
  findings.insert(findings.end(), {CountsText(search), HowRungsPredict(search)});
  std::erase(findings, "");
  return findings;
}

std::string SearchMethod(const SearchReport& search) {
  std::string rungs;
  for (std::size_t i = 0; i < search.rungs.size(); ++i) {
    absl::StrAppend(&rungs, " Rung ", i + 1, " (", OneLine(search.results->rungs[i]), ") had ",
                    Counted(search.rungs[i].entered, "candidate"), ".");
  }
  return absl::StrCat(
      "The candidates raced on ", ShortLabel(search.results->experiment), ", by ",
      HeadingWithDirection(search.results->metric), ". The best of each rung went on to the next.",
      rungs,
      " The rivals ran on every rung, and all on a rung had the same seeds. The best of many "
      "scores is partly luck, so only the confirmation is evidence. It compares the finalists with "
      "the best rival anew, on seeds that the race never saw.");
}

}  // namespace uelu::reporters
