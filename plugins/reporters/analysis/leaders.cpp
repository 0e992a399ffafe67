#include "plugins/reporters/analysis/leaders.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "plugins/reporters/analysis/wording.hpp"

namespace uelu::reporters {
namespace {

using ArmOrder = std::vector<const ArmReport*>;

// Arms are ranked by tier, best first, and only then by their means. So an arm whose mean is
// unreliable follows all those with a valid test.
enum class Tier { kWins, kTested, kWithheld, kRescaled, kUnhealthy, kRunning, kNoResult };

Tier TierWithoutResult(const ArmReport& arm) {
  const auto has_rows = [](const RunResult& run) { return !run.tables.empty(); };
  return std::ranges::any_of(arm.arm->runs, has_rows) ? Tier::kRunning : Tier::kNoResult;
}

Tier TierOf(const ExperimentReport& experiment, const Comparison& c) {
  const ArmReport& arm = experiment.arms[c.arm];
  if (experiment.Wins(arm)) return Tier::kWins;
  if (!arm.IsHealthy()) return Tier::kUnhealthy;
  if (arm.done.empty()) return TierWithoutResult(arm);
  if (c.IsRescaled()) return Tier::kRescaled;
  return c.IsWithheld() ? Tier::kWithheld : Tier::kTested;
}

// More is better. If the metric has no better direction, the arms that differ most lead.
double MeritOf(const ExperimentReport& experiment, const Comparison& c) {
  const auto mean = [&](std::size_t arm) {
    return experiment.arms[arm].Final(experiment.primary.name).mean;
  };
  if (experiment.arms[c.arm].done.empty()) return -INFINITY;
  const double difference =
      c.difference.n > 0 ? c.difference.mean : mean(c.arm) - mean(experiment.baseline);
  if (std::isnan(difference)) return -INFINITY;
  const int direction = statistics::Direction(experiment.primary);
  return direction == 0 ? std::abs(difference) : direction * difference;
}

// Every arm but the baseline, including those that have no result yet.
ArmOrder BestFirst(const ExperimentReport& experiment) {
  std::multimap<std::pair<Tier, double>, const ArmReport*> sorted;
  for (const Comparison& c : experiment.comparisons)
    sorted.emplace(std::pair(TierOf(experiment, c), -MeritOf(experiment, c)),
                   &experiment.arms[c.arm]);
  for (const ArmReport& arm : experiment.waiting)
    sorted.emplace(std::pair(TierWithoutResult(arm), double{INFINITY}), &arm);
  ArmOrder order;
  for (const auto& [key, arm] : sorted) order.push_back(arm);
  return order;
}

// Each leader's colour, by its name. A leader keeps its colour if that is among the first, and
// otherwise takes the first that is free, since late colours differ only in their dashes.
std::map<std::string, std::size_t> ColoursOf(const ArmOrder& leaders) {
  std::map<std::string, std::size_t> colours;
  std::set<std::size_t> taken;
  for (const ArmReport* arm : leaders) {
    if (arm->colour < leaders.size()) taken.insert(colours[arm->arm->name] = arm->colour);
  }
  std::size_t next = 0;
  for (const ArmReport* arm : leaders) {
    while (taken.contains(next)) ++next;
    if (colours.try_emplace(arm->arm->name, next).second) ++next;
  }
  return colours;
}

ArmOrder ChooseLeaders(const StudyReport& study, const std::vector<ArmOrder>& orders,
                       std::size_t most) {
  ArmOrder leaders;
  std::set<std::string_view> names;
  const auto add = [&](const ArmReport* arm) {
    if (names.insert(arm->arm->name).second) leaders.push_back(arm);
  };
  for (const ExperimentReport& experiment : study) add(&experiment.arms[experiment.baseline]);
  const std::size_t longest = std::ranges::max(orders, {}, &ArmOrder::size).size();
  for (std::size_t place = 0; place < longest; ++place) {
    for (const ArmOrder& order : orders) {
      if (place < order.size() && (place == 0 || leaders.size() < most)) add(order[place]);
    }
  }
  return leaders;
}

bool IsWaiting(const ExperimentReport& experiment, const ArmReport& arm) {
  return std::ranges::count(experiment.waiting, arm.arm, &ArmReport::arm) > 0;
}

ExperimentReport WithOnly(const std::map<std::string, std::size_t>& colours,
                          const ExperimentReport& whole, const ArmOrder& order) {
  ExperimentReport shown = whole;
  shown.whole = &whole;
  shown.baseline = 0;
  shown.arms = {whole.arms[whole.baseline]};
  shown.comparisons.clear();
  shown.waiting.clear();
  for (const ArmReport* arm : order) {
    if (!colours.contains(arm->arm->name)) {
      shown.unshown.push_back(arm);
    } else if (IsWaiting(whole, *arm)) {
      shown.waiting.push_back(*arm);
    } else {
      shown.comparisons.emplace_back(*whole.ComparisonOf(*arm)).arm = shown.arms.size();
      shown.arms.push_back(*arm);
    }
  }
  for (auto* arms : {&shown.arms, &shown.waiting}) {
    for (ArmReport& arm : *arms) arm.colour = colours.at(arm.arm->name);
  }
  return shown;
}

}  // namespace

StudyReport LeadersOf(const StudyReport& study, std::size_t most) {
  if (CountActivations(study) <= most) return study;
  std::vector<ArmOrder> orders;
  for (const ExperimentReport& experiment : study) orders.push_back(BestFirst(experiment));
  const std::map<std::string, std::size_t> colours = ColoursOf(ChooseLeaders(study, orders, most));
  StudyReport shown;
  for (std::size_t i = 0; i < study.size(); ++i)
    shown.push_back(WithOnly(colours, study[i], orders[i]));
  return shown;
}

std::string UnshownArms(const ExperimentReport& experiment) {
  if (experiment.unshown.empty()) return "";
  std::map<std::string, std::size_t> verdicts;
  std::size_t waiting = 0;
  std::size_t unhealthy = 0;
  std::size_t failed = 0;
  for (const ArmReport* arm : experiment.unshown) {
    ++(IsWaiting(experiment.Whole(), *arm)
           ? waiting
           : verdicts[experiment.Whole().ComparisonOf(*arm)->verdict]);
    if (!arm->IsHealthy()) ++unhealthy;
    if (arm->left_out.failed > 0) ++failed;
  }
  std::string text = "Only the leaders are shown.";
  if (!verdicts.empty()) {
    const auto counted = [](std::string* list, const auto& entry) {
      absl::StrAppend(list, entry.second, " ", entry.first);
    };
    absl::StrAppend(&text, " comparisons.csv has the other ", experiment.unshown.size() - waiting,
                    ": ", absl::StrJoin(verdicts, ", ", counted), ".");
  }
  if (unhealthy > 0)
    absl::StrAppend(&text, " Runs diverged or were unstable for ", unhealthy, " of them.");
  if (failed > 0) absl::StrAppend(&text, " Runs failed for ", failed, " of them.");
  if (waiting > 0) absl::StrAppend(&text, " No run has ended for ", waiting, " more.");
  return text;
}

}  // namespace uelu::reporters
