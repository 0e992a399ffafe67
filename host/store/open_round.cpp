#include "host/store/open_round.hpp"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "host/study/heats.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"
#include "sdk/statistics/outcome.hpp"
#include "sdk/statistics/tuning.hpp"

namespace uelu::host {
namespace {

// The furthest step that runs have reached, by their rung and point.
using FurthestSteps = std::map<std::pair<std::size_t, std::size_t>, std::optional<double>>;

auto KeyOf(const search::Race& race, const search::RaceRun& run) {
  return std::pair(race.stages()[run.stage].rung, run.variant.point);
}

std::optional<double> LastStepOfRun(const FoundRun& run) {
  return run.record ? statistics::LastStep(run.record->result, run.record->experiment.schema)
                    : std::nullopt;
}

// Adds how far the rivals' earlier runs got. A script's heat may have too few runs to show that one
// ended early, but the rivals have been through every stage before. They advance one stage a round,
// starting in round 1.
absl::Status NoteStepsOfRivals(const std::filesystem::path& root, const SearchPlan& plan,
                               const PlannedExperiment& raced, const search::Race& race,
                               FurthestSteps& furthest) {
  for (std::size_t number = 1; number <= race.stages().size() && number < race.rounds().size();
       ++number) {
    const std::vector<Trial> trials = TrialsOfRound(plan, raced, race, number);
    for (std::size_t i = 0; i < trials.size(); ++i) {
      const search::RaceRun& run = race.rounds()[number - 1].runs[i];
      if (run.entrant >= plan.rivals.size()) continue;
      UELU_ASSIGN_OR_RETURN(const FoundRun found, ReadRun(root / trials[i].experiment->name,
                                                          trials[i].arm->name, trials[i].seed));
      furthest[KeyOf(race, run)] = std::max(furthest[KeyOf(race, run)], LastStepOfRun(found));
    }
  }
  return absl::OkStatus();
}

// See UELU_FACT_LAST_STEP.
bool EndedBefore(std::optional<double> step, const FoundRun& run) {
  return run.record &&
         std::ranges::count(run.record->result.facts, UELU_FACT_LAST_STEP, &Value::name) > 0 &&
         LastStepOfRun(run) < step;
}

search::Outcome OutcomeOf(const FoundRun& run) {
  if (!run.record) return {};
  const auto seen = statistics::ObservationOf(run.record->result, run.record->experiment.schema);
  const bool has_loss =
      run.status == UELU_RUN_DONE && seen && seen->health == statistics::Health::kStable;
  return {has_loss ? std::optional(seen->loss) : std::nullopt, run.record->seconds};
}

}  // namespace

absl::StatusOr<OpenRound> ReadOpenRound(const std::filesystem::path& root, const SearchPlan& plan,
                                        const PlannedExperiment& raced, const search::Race& race) {
  const std::vector<search::RaceRun>& due = race.rounds().back().runs;
  std::vector<Trial> trials = TrialsOfRound(plan, raced, race, race.rounds().size());
  FurthestSteps furthest;
  if (raced.spec.RunsCommand())
    UELU_RETURN_IF_ERROR(NoteStepsOfRivals(root, plan, raced, race, furthest));
  std::map<std::string, RunReader> readers;  // by heat
  std::vector<FoundRun> found;
  for (std::size_t i = 0; i < due.size(); ++i) {
    const std::string& heat = trials[i].experiment->name;
    RunReader& reader = readers.try_emplace(heat, root / heat).first->second;
    UELU_ASSIGN_OR_RETURN(found.emplace_back(), reader.Read(trials[i].arm->name, trials[i].seed));
    furthest[KeyOf(race, due[i])] =
        std::max(furthest[KeyOf(race, due[i])], LastStepOfRun(found[i]));
  }
  const auto is_rivals = [&](std::size_t i) { return due[i].entrant < plan.rivals.size(); };
  for (std::size_t i = 0; i < due.size(); ++i) {
    if (!is_rivals(i) && EndedBefore(furthest[KeyOf(race, due[i])], found[i]))
      found[i].status = UELU_RUN_DIVERGED;
  }

  const auto failed = std::ranges::count(found, UELU_RUN_FAILED, &FoundRun::status);
  const bool most_failed = failed > 1 && 2 * failed > std::ssize(found);
  OpenRound round;
  std::vector<search::Outcome> outcomes;
  for (std::size_t i = 0; i < due.size(); ++i) {
    const FoundRun& run = found[i];
    const std::int64_t failures = run.record ? run.record->Failures() : 0;
    const bool is_given_up = run.status == UELU_RUN_FAILED && !is_rivals(i) &&
                             failures >= kFailuresOfARaceRun + (most_failed ? 1 : 0);
    if (IsFinished(run.status) || is_given_up) outcomes.push_back(OutcomeOf(run));
    round.runs.push_back({.trial = std::move(trials[i]),
                          .status = run.status,
                          .message = run.message,
                          .attempts = run.record ? run.record->attempts : 0,
                          .seconds = run.record ? run.record->seconds : 0,
                          .is_new = !Exists(run.folder),
                          .failures = failures});
  }
  if (outcomes.size() == due.size()) round.outcomes = std::move(outcomes);
  return round;
}

}  // namespace uelu::host
