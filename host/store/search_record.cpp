#include "host/store/search_record.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "host/store/record_json.hpp"
#include "host/store/scan.hpp"
#include "host/study/heats.hpp"
#include "host/study/names.hpp"
#include "sdk/base/files.hpp"
#include "sdk/formula/graph/check.hpp"
#include "sdk/formula/graph/roles.hpp"

// An empty optional is null in JSON.
template <typename T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(uelu::Json& json, const std::optional<T>& value) {
    json = value ? uelu::Json(*value) : uelu::Json();
  }
  static void from_json(const uelu::Json& json, std::optional<T>& value) {
    value = json.is_null() ? std::nullopt : std::optional(json.get<T>());
  }
};

namespace uelu::search {

NLOHMANN_JSON_SERIALIZE_ENUM(Origin, {{Origin::kEvolved, NameOf(Origin::kEvolved)},
                                      {Origin::kRival, NameOf(Origin::kRival)},
                                      {Origin::kCatalogue, NameOf(Origin::kCatalogue)},
                                      {Origin::kGiven, NameOf(Origin::kGiven)}})
NLOHMANN_JSON_SERIALIZE_ENUM(GainTuning, {{GainTuning::kNowhere, "nowhere"},
                                          {GainTuning::kLastRung, "last rung"},
                                          {GainTuning::kFirstAndLastRung, "first and last rung"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Entrant, name, text, origin, parents, published, dropped, gain,
                                   fingerprint, formula)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Goal, role, reserved_names)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Forms, gated, trainable, seed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Rules, budget, keep, confirms, runs_of_a_finalist,
                                   runs_of_the_baseline, given)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Finish, budget, keep, finalists, baseline)

}  // namespace uelu::search

namespace uelu::host {
namespace {

namespace fs = std::filesystem;

void Require(bool condition, const char* otherwise) {
  if (!condition) throw std::invalid_argument(otherwise);
}

std::vector<search::Outcome> OutcomesFrom(const Json& json, const search::Round& round) {
  std::vector<search::Outcome> outcomes;
  for (const Json& pair : json.at("losses_and_seconds"))
    outcomes.push_back({pair.at(0).get<std::optional<double>>(), pair.at(1)});
  Require(outcomes.empty() || outcomes.size() == round.runs.size(),
          "its scores do not match its runs");
  return outcomes;
}

// The race takes what it is given on trust, so every number that it uses as an index is checked.
void BeginRoundFrom(const Json& json, const SearchPlan& plan, search::Race& race) {
  search::Round& round = race.BeginRound();
  for (search::Entrant entrant : json.at("entrants")) {
    OrThrow(CheckName(entrant.name));
    OrThrow(formula::Check(entrant.formula));
    for (const std::size_t parent : entrant.parents)
      Require(parent < race.entrants().size(), "a formula has an unknown parent");
    race.field().Add(std::move(entrant));
  }
  for (const Json& numbers : json.at("runs")) {
    const search::RaceRun& run = round.runs.emplace_back(
        numbers.at(0), numbers.at(1), search::Variant{numbers.at(2), numbers.at(3)}, numbers.at(4));
    Require(run.entrant < race.entrants().size() && run.stage < race.stages().size() &&
                run.stage == race.StandingsOf(run.entrant).size() &&
                run.variant.point < plan.points.size() && run.seed < plan.seeds.size(),
            "a run does not follow from the earlier rounds");
  }
  json.at("finish").get_to(round.finish);
  if (!round.finish) return;
  Require(round.finish->baseline.value_or(0) < plan.rivals.size(), "its baseline is no rival");
  for (const std::size_t finalist : round.finish->finalists)
    Require(race.StandingsOf(finalist).size() == race.stages().size(),
            "a finalist has not finished the race");
}

}  // namespace

std::optional<std::string> FindRacedExperiment(const fs::path& root) {
  for (std::string& name : Subfolders(root)) {
    if (Exists(SearchFile(root / name))) return std::move(name);
  }
  return std::nullopt;
}

absl::StatusOr<SearchRecord> ReadSearchRecord(const fs::path& experiment_dir) {
  return ReadRecord(SearchFile(experiment_dir), [](const Json& json) {
    SearchRecord record{{.goal = json.value("goal", search::Goal()),
                         .points = json.at("points"),
                         .gains = json.at("gains"),
                         .seeds = json.at("seeds"),
                         .experiments = json.at("experiments"),
                         .rules = json.at("rules"),
                         .forms = json.at("forms").get<std::optional<search::Forms>>(),
                         .named = json.at("named"),
                         .protocol_text = json.at("protocol_text")}};
    SearchPlan& plan = record.plan;
    for (const Json& rival : json.at("rivals")) plan.rivals.push_back(ArmFrom(rival));
    for (const Json& rung : json.at("rungs")) record.rungs.push_back(ExperimentFrom(rung));
    for (const Activation& named : plan.named) OrThrow(formula::Check(named.formula));
    for (const search::Entrant& given : plan.rules.given) OrThrow(formula::Check(given.formula));
    OrThrow(formula::RoleNamed(plan.goal.role).status());
    Require(!plan.rivals.empty() && !plan.experiments.empty() && record.rungs.size() > 1 &&
                !plan.points.empty(),
            "it lacks its rivals, experiments, rungs or points");
    return record;
  });
}

absl::Status WriteSearchRecord(const fs::path& experiment_dir, const SearchRecord& record) {
  const SearchPlan& plan = record.plan;
  return UpdateRecord(SearchFile(experiment_dir), {{"format", kFolderFormat},
                                                   {"goal", plan.goal},
                                                   {"experiments", plan.experiments},
                                                   {"forms", plan.forms},
                                                   {"rules", plan.rules},
                                                   {"points", plan.points},
                                                   {"gains", plan.gains},
                                                   {"seeds", plan.seeds},
                                                   {"rivals", plan.rivals},
                                                   {"rungs", record.rungs},
                                                   {"named", plan.named},
                                                   {"protocol_text", plan.protocol_text}});
}

absl::Status ReadRounds(const fs::path& experiment_dir, const SearchPlan& plan,
                        search::Race& race) {
  for (bool is_closed = true; is_closed;) {
    const bool was_open = race.HasOpenRound();
    const fs::path file = RoundFile(experiment_dir, race.rounds().size() + (was_open ? 0 : 1));
    if (!Exists(file)) break;
    UELU_ASSIGN_OR_RETURN(is_closed, ReadRecord(file, [&](const Json& json) {
                            if (!was_open) BeginRoundFrom(json, plan, race);
                            std::vector<search::Outcome> outcomes =
                                OutcomesFrom(json, race.rounds().back());
                            if (!outcomes.empty()) race.Score(std::move(outcomes));
                            return !race.HasOpenRound();
                          }));
  }
  const fs::path later = RoundFile(experiment_dir, race.rounds().size() + 2);
  if (!Exists(later)) return absl::OkStatus();
  return absl::DataLossError(
      absl::StrCat(RoundFile(experiment_dir, race.rounds().size() + 1).string(),
                   " is missing or incomplete, and later rounds rest on it"));
}

absl::Status WriteRound(const fs::path& experiment_dir, const search::Race& race,
                        std::size_t number) {
  const search::Round& round = race.rounds().at(number - 1);
  const std::size_t end =
      number < race.rounds().size() ? race.rounds()[number].first_entrant : race.entrants().size();
  Json json = {{"format", kFolderFormat}, {"finish", round.finish}};
  for (const char* list : {"entrants", "runs", "losses_and_seconds"}) json[list] = Json::array();
  for (std::size_t id = round.first_entrant; id < end; ++id)
    json["entrants"].push_back(race.entrants()[id]);
  for (const auto& [entrant, stage, variant, seed] : round.runs)
    json["runs"].push_back({entrant, stage, variant.point, variant.doublings, seed});
  for (const auto& [loss, seconds] : round.outcomes)
    json["losses_and_seconds"].push_back(Json::array({loss, seconds}));
  return WriteFile(RoundFile(experiment_dir, number), CompactJson(json) + "\n");
}

absl::StatusOr<std::optional<RecordedSearch>> ReadSearch(const fs::path& root) {
  const std::optional<std::string> name = FindRacedExperiment(root);
  if (!name) return std::nullopt;
  UELU_ASSIGN_OR_RETURN(ExperimentRecord raced, ReadExperimentRecord(ExperimentFile(root / *name)));
  raced.experiment.name = *name;
  UELU_ASSIGN_OR_RETURN(SearchRecord record, ReadSearchRecord(root / *name));
  search::Race race = NewRace(record.plan, record.rungs.size());
  UELU_RETURN_IF_ERROR(ReadRounds(root / *name, record.plan, race));
  return RecordedSearch{std::move(raced.experiment), std::move(record), std::move(race)};
}

}  // namespace uelu::host
