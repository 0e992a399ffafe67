#include "plugins/reporters/analysis/rungs.hpp"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "plugins/reporters/analysis/wording.hpp"
#include "plugins/reporters/output/text.hpp"

namespace uelu::reporters {
namespace {

struct Rung {
  const ExperimentReport* experiment;
  double setting;       // the swept one
  double parameters;    // of the baseline's model; 0 if no run has recorded them
  std::string place{};  // such as "n_embd = 64", or "107k parameters"
};

// 1 if the interval is above 0, -1 if it is below, and otherwise 0.
int SideOfZero(const statistics::Estimate& estimate) {
  return estimate.interval.low > 0 ? 1 : estimate.interval.high < 0 ? -1 : 0;
}

// 1 for a lead and -1 for a deficit, by the first rung at which that is known.
int SideOfLead(const statistics::Estimate& first, const statistics::Estimate& last) {
  if (SideOfZero(first) != 0) return SideOfZero(first);
  if (SideOfZero(last) != 0) return SideOfZero(last);
  return first.value + last.value < 0 ? -1 : 1;
}

// Sorts and names the rungs, and returns what rises along them: "size", or the swept setting. It is
// empty if two rungs have the same place, as when two settings are swept together.
std::string OrderRungs(std::vector<Rung>& rungs) {
  constexpr double kLargerModel = 1.25;
  const auto [fewest, most] = std::ranges::minmax(rungs, {}, &Rung::parameters);
  const bool by_size = fewest.parameters > 0 && most.parameters > kLargerModel * fewest.parameters;
  const auto key = by_size ? &Rung::parameters : &Rung::setting;
  std::ranges::sort(rungs, {}, key);
  if (std::ranges::adjacent_find(rungs, {}, key) != rungs.end()) return "";
  const std::string setting = OneLine(rungs.front().experiment->results->design.sweep_setting);
  for (Rung& rung : rungs) {
    rung.place = by_size ? CountText(rung.parameters) + " parameters"
                         : absl::StrCat(setting, " = ", ShortNumber(rung.setting));
  }
  return by_size ? "size" : setting;
}

// An activation on one rung, where its comparison has an interval.
struct RungLead {
  const Rung* rung;
  const Comparison* comparison;
  statistics::Estimate lead;

  std::string Text() const {
    return absl::StrCat(DifferenceText(*rung->experiment, *comparison), " at ", rung->place);
  }
};

std::string TrendText(const RungLead& first, const RungLead& last, const std::string& along) {
  const bool leads = SideOfLead(first.lead, last.lead) > 0;
  const std::string subject = leads ? "its lead " : "its deficit ";
  switch (TrendOf(first.lead, last.lead)) {
    case Trend::kGrows:
      return absl::StrCat(subject, "grows with ", along);
    case Trend::kFades:
      return absl::StrCat(subject, "fades with ", along);
    case Trend::kReverses:
      return absl::StrCat(subject, "reverses with ", along);
    case Trend::kCannotTell:
      break;
  }
  return "the runs cannot tell whether its difference grows or fades with " + along;
}

// Only the two ends are tested: a choice of rungs by their results would make the test invalid.
// Empty for the baseline, and for an arm that is the baseline rescaled.
std::string SentenceAcrossRungs(const ArmReport& arm, const std::vector<Rung>& rungs,
                                const std::string& along) {
  std::vector<RungLead> leads;
  bool is_compared = false;
  for (const Rung& rung : rungs) {
    for (const Comparison& c : rung.experiment->comparisons) {
      if (rung.experiment->arms[c.arm].arm->name != arm.arm->name || c.IsRescaled()) continue;
      is_compared = true;
      if (const auto lead = LeadOf(*rung.experiment, c)) leads.push_back({&rung, &c, *lead});
    }
  }
  if (!is_compared) return "";
  if (leads.size() < 2)
    return arm.label + ": the runs cannot tell, since fewer than two rungs give it an interval.";
  return absl::StrCat(arm.label, ": ", TrendText(leads.front(), leads.back(), along), ", from ",
                      leads.front().Text(), " to ", leads.back().Text(), ".");
}

}  // namespace

Trend TrendOf(const statistics::Estimate& first, const statistics::Estimate& last) {
  if (SideOfZero(first) * SideOfZero(last) < 0) return Trend::kReverses;
  const double change = last.value - first.value;
  const double half =
      std::hypot(first.interval.high - first.value, last.interval.high - last.value);
  if (std::abs(change) <= half) return Trend::kCannotTell;
  return change * SideOfLead(first, last) > 0 ? Trend::kGrows : Trend::kFades;
}

std::vector<LadderFindings> FindingsAcrossRungs(const StudyReport& study) {
  // Rungs with another baseline or deciding metric measure something else.
  std::map<std::vector<std::string>, std::vector<Rung>> ladders;
  for (const ExperimentReport& experiment : study) {
    const Design& design = experiment.results->design;
    const ArmReport& baseline = experiment.arms[experiment.baseline];
    const std::optional<double> setting =
        NumericSetting(experiment.results->settings, design.sweep_setting);
    if (design.sweep.empty() || !setting || statistics::Direction(experiment.primary) == 0)
      continue;
    const double parameters = baseline.Fact(UELU_FACT_PARAMETERS).value_or(0);
    ladders[{design.sweep, design.sweep_setting, baseline.arm->name, experiment.primary.name}]
        .push_back({&experiment, *setting, std::isfinite(parameters) ? parameters : 0});
  }

  std::vector<LadderFindings> findings;
  for (auto& [key, rungs] : ladders) {
    const std::string along = rungs.size() < 2 ? "" : OrderRungs(rungs);
    if (along.empty()) continue;
    const ExperimentReport& first = *rungs.front().experiment;
    LadderFindings ladder{absl::StrCat(
        "Across the rungs of ", OneLine(key.front()), ", against ",
        first.arms[first.baseline].label, first.results->design.IsTuned() ? "" : ", as set",
        first.caveat.empty() ? "" : absl::StrCat(" [", first.caveat, "]"))};
    std::set<std::string> described;
    for (const Rung& rung : rungs) {
      for (const ArmReport& arm : rung.experiment->arms) {
        if (described.insert(arm.arm->name).second)
          ladder.sentences.push_back(SentenceAcrossRungs(arm, rungs, along));
      }
    }
    std::erase(ladder.sentences, "");
    if (!ladder.sentences.empty()) findings.push_back(std::move(ladder));
  }
  return findings;
}

}  // namespace uelu::reporters
