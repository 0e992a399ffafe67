#include "host/store/search_changes.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <optional>
#include <set>

#include "host/store/identity.hpp"
#include "host/study/heats.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

std::string DifferenceOfRivals(const std::vector<ArmSpec>& recorded,
                               const std::vector<ArmSpec>& wanted) {
  const auto names = [](const std::vector<ArmSpec>& arms) {
    return absl::StrJoin(arms, ", ",
                         [](std::string* text, const ArmSpec& arm) { *text += arm.name; });
  };
  if (names(recorded) != names(wanted))
    return absl::StrCat("the rivals are ", names(wanted), ", but were ", names(recorded));
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (const std::string difference = Difference(recorded[i], wanted[i]); !difference.empty())
      return absl::StrCat("for the rival ", wanted[i].name, ", ", difference);
  }
  return "";
}

// Whether the plan has formulas to race that the recorded one did not.
bool HasMoreToRace(const SearchPlan& recorded, const SearchPlan& plan, const search::Race& race) {
  if (plan.forms) return !recorded.forms || plan.rules.budget > recorded.rules.budget;
  std::set<std::string_view> known;
  for (const search::Entrant& given : recorded.rules.given) known.insert(given.text);
  return std::ranges::any_of(search::Waiting(plan.rules, race), [&](const search::Entrant* given) {
    return !known.contains(given->text);
  });
}

// How many more formulas the budget must have room for. Empty if the plan asks for nothing that the
// recorded one did not, and so needs no check.
std::optional<std::size_t> NewcomersAskedFor(const SearchPlan& recorded, const SearchPlan& plan,
                                             const search::Race& race) {
  const search::Rules& before = recorded.rules;
  const search::Rules& now = plan.rules;
  const bool asks_for_more_finalists = now.confirms && (!before.confirms || now.keep > before.keep);
  if (asks_for_more_finalists || now.runs_of_a_finalist > before.runs_of_a_finalist ||
      now.runs_of_the_baseline > before.runs_of_the_baseline)
    return 0;
  const bool is_over = search::IsOver(now, race);
  if ((is_over || !plan.forms) && HasMoreToRace(recorded, plan, race)) return 1;
  if (!is_over && now.budget < before.budget) return 0;
  return std::nullopt;
}

}  // namespace

std::string Difference(const SearchRecord& recorded, const SearchRecord& wanted,
                       const std::vector<Setting>& declared) {
  if (recorded.plan.goal.role != wanted.plan.goal.role)
    return absl::StrCat("the role is ", wanted.plan.goal.role, ", but was ",
                        recorded.plan.goal.role);
  if (recorded.rungs.size() != wanted.rungs.size())
    return absl::StrCat("the race has ", wanted.rungs.size(), " rungs, but had ",
                        recorded.rungs.size());
  if (!std::ranges::equal(recorded.plan.points, wanted.plan.points, {}, &Settings::values,
                          &Settings::values))
    return "the race's tuned settings or their values have changed";
  for (std::size_t i = wanted.rungs.size(); i-- > 0;) {
    ExperimentSpec rung = recorded.rungs[i];
    // A script's fingerprint is that of its files, which CodeCheck compares one by one instead.
    if (rung.RunsCommand()) rung.dataset = wanted.rungs[i].dataset;
    if (const std::string difference = Difference(rung, wanted.rungs[i], declared);
        !difference.empty())
      return absl::StrCat("on rung ", i + 1, " of the race, ", difference);
  }
  if (recorded.plan.seeds != wanted.plan.seeds)
    return "a seed of the race is now one of the protocol's";
  return DifferenceOfRivals(recorded.plan.rivals, wanted.plan.rivals);
}

absl::Status CheckKeepsExperiments(const SearchPlan& recorded, const SearchPlan& plan,
                                   const search::Race& race) {
  for (const std::string& name : recorded.experiments) {
    if (!race.Baseline() || std::ranges::count(plan.experiments, name) > 0) continue;
    return Invalid("this folder's finalists must also win on ", name,
                   ", which the command leaves out; give the same --rungs as before");
  }
  return absl::OkStatus();
}

absl::Status CheckBudget(const SearchPlan* recorded, const SearchPlan& plan,
                         const search::Race& race) {
  const search::Rules rules = RulesOf(plan);
  const std::size_t at_first =
      plan.forms ? rules.keep : std::min(rules.keep, search::Waiting(rules, race).size());
  const std::optional<std::size_t> newcomers =
      recorded == nullptr ? at_first : NewcomersAskedFor(*recorded, plan, race);
  if (!newcomers) return absl::OkStatus();
  const std::int64_t least = search::LeastBudget(rules, race, *newcomers);
  if (least <= rules.budget) return absl::OkStatus();
  const std::string purpose = recorded == nullptr ? "to race anything"
                              : *newcomers > 0    ? "to race anything more"
                                                  : "to finish this folder's race";
  return Invalid(
      rules.budget, " runs are too few ", purpose, rules.confirms ? " and confirm it" : "",
      "; the least that would do is --runs ", least,
      rules.confirms
          ? absl::StrCat(". Confirming takes up to ", rules.runs_of_a_finalist,
                         " runs for each finalist, of which --keep asks for ", rules.keep, ", and ",
                         rules.runs_of_the_baseline, " for the best rival")
          : "");
}

}  // namespace uelu::host
