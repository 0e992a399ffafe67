#include "host/store/search_changes.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>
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
  if (plan.forms) return plan.rules.budget > recorded.rules.budget;
  std::set<std::string_view> known;
  for (const search::Entrant& given : recorded.rules.given) known.insert(given.text);
  return std::ranges::any_of(search::Waiting(plan.rules, race), [&](const search::Entrant* given) {
    return !known.contains(given->text);
  });
}

}  // namespace

std::string Difference(const SearchRecord& recorded, const SearchRecord& wanted,
                       const std::vector<Setting>& declared) {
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

absl::Status CheckBudget(const SearchPlan* recorded, const SearchPlan& plan,
                         const search::Race& race) {
  const search::Rules rules = RulesOf(plan);
  std::size_t newcomers =
      plan.forms ? rules.keep : std::min(rules.keep, search::Waiting(rules, race).size());
  if (recorded != nullptr) {
    const search::Rules& before = recorded->rules;
    const bool confirms_more = (rules.confirms && (!before.confirms || rules.keep > before.keep)) ||
                               rules.runs_of_a_finalist > before.runs_of_a_finalist ||
                               rules.runs_of_the_baseline > before.runs_of_the_baseline;
    const bool is_over = search::IsOver(rules, race);
    const bool is_cut_short = !is_over && rules.budget < before.budget;
    newcomers =
        !confirms_more && (is_over || !plan.forms) && HasMoreToRace(*recorded, plan, race) ? 1 : 0;
    if (!confirms_more && !is_cut_short && newcomers == 0) return absl::OkStatus();
  }
  const std::int64_t least = search::LeastBudget(rules, race, newcomers);
  if (least <= rules.budget) return absl::OkStatus();
  const std::string purpose = recorded == nullptr ? "to race anything"
                              : newcomers > 0     ? "to race anything more"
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
