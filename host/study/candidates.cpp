#include "host/study/candidates.hpp"

#include <algorithm>
#include <cmath>

#include "host/study/setting_text.hpp"
#include "sdk/statistics/tuning.hpp"

namespace uelu::host {

std::string CandidateName(const std::vector<Value>& values) { return NameSuffix(values).substr(1); }

ExperimentSpec CandidateAt(const PlannedExperiment& experiment, const std::vector<Value>& values) {
  const std::string name = CandidateDir(experiment.spec.name, CandidateName(values));
  const std::vector<ExperimentSpec>& listed = experiment.candidates;
  if (const auto own = std::ranges::find(listed, name, &ExperimentSpec::name); own != listed.end())
    return *own;
  // A listed candidate scores 2 for each value that is the same, and 1 for each that is not 0. A
  // value of 0 is the worst start, since no follower's ratio to it is known.
  const auto likeness = [&](const ExperimentSpec& candidate) {
    int score = 0;
    for (const Value& value : values) {
      const Value& theirs = *candidate.settings.Find(value.name);
      score += theirs == value ? 2 : statistics::NumberOf(theirs) != 0 ? 1 : 0;
    }
    return score;
  };
  ExperimentSpec candidate = *std::ranges::max_element(listed, {}, likeness);
  candidate.name = name;
  Settings& settings = candidate.settings;
  for (std::size_t i = 0; i < values.size(); ++i) {
    for (const std::string& follower : experiment.spec.grid.axes[i].followers) {
      if (*settings.Find(values[i].name) == values[i]) continue;
      settings.Set(Value::Number(
          follower,
          Follow(settings.Number(follower), settings.Number(values[i].name), values[i].number)));
    }
    settings.Set(values[i]);
    if (experiment.spec.grid.axes[i].IsPastTheEdge(values[i])) candidate.is_past_the_edge = true;
  }
  return candidate;
}

Settings TunedSettingsAt(const PlannedExperiment& experiment, const std::vector<Value>& values) {
  Settings settings = CandidateAt(experiment, values).settings;
  std::erase_if(settings.values, [&](const Value& value) { return !experiment.Tunes(value.name); });
  return settings;
}

std::vector<ExperimentSpec> OtherLengthsOf(const ExperimentSpec& spec) {
  std::vector<ExperimentSpec> lengths;
  for (const double share : spec.lengths.shares) {
    const Value& whole = *spec.settings.Find(spec.lengths.setting);
    Value length = whole;
    length.number *= share;
    length.integer = std::llround(std::ceil(share * static_cast<double>(whole.integer)));
    const std::string name = CandidateDir(spec.name, "baseline" + NameSuffix({length}));
    if (length == whole || std::ranges::count(lengths, name, &ExperimentSpec::name) > 0) continue;
    ExperimentSpec& other = lengths.emplace_back(spec);
    other.name = name;
    other.settings.Set(length);
    other.design = {};
    other.grid = {};
    other.lengths = {};
    other.candidates = {};
    other.is_other_length = true;
  }
  return lengths;
}

std::optional<ExperimentSpec> CandidateLike(const PlannedExperiment& experiment,
                                            const ExperimentSpec& recorded) {
  for (ExperimentSpec& length : OtherLengthsOf(experiment.spec)) {
    if (length.name == recorded.name) return std::move(length);
  }
  const Grid& grid = experiment.spec.grid;
  if (recorded.is_other_length || !grid.Contains(recorded.settings)) return std::nullopt;
  std::vector<Value> values;
  for (const GridAxis& axis : grid.axes) values.push_back(*recorded.settings.Find(axis.setting()));
  ExperimentSpec candidate = CandidateAt(experiment, values);
  return candidate.name == recorded.name ? std::optional(std::move(candidate)) : std::nullopt;
}

}  // namespace uelu::host
