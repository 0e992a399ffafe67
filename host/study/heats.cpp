#include "host/study/heats.hpp"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <tuple>
#include <uelu/definition.hpp>

#include "host/study/setting_text.hpp"
#include "sdk/base/numbers.hpp"
#include "sdk/formula/graph/identity.hpp"
#include "sdk/formula/scale/gains.hpp"
#include "sdk/formula/text/line.hpp"
#include "sdk/statistics/outcome.hpp"
#include "sdk/statistics/tuning.hpp"

namespace uelu::host {
namespace {

bool TunesTheGain(const SearchPlan& plan) { return plan.gains != search::GainTuning::kNowhere; }

ArmSpec ArmWithGain(const search::Entrant& entrant, double gain) {
  ArmSpec arm{.name = entrant.name,
              .label = entrant.name,
              .formula = formula::WithGains(entrant.formula, {.input = gain})};
  arm.formula_hash = formula::Hash(arm.formula);
  return arm;
}

// The arm of an entrant in a role other than the MLP's. It has the MLP formula that all the rivals
// share.
ArmSpec ArmInRole(const SearchPlan& plan, const search::Entrant& entrant) {
  const ArmSpec& rival = plan.rivals.front();
  ArmSpec arm{.name = entrant.name,
              .label = entrant.name,
              .formula = rival.formula,
              .formula_hash = rival.formula_hash};
  if (Formula formula = RacedFormula(plan, entrant); !formula.nodes.empty())
    arm.roles = {{plan.goal.role, std::move(formula)}};
  return arm;
}

Schema ValidationPartOf(Schema schema) {
  auto [metric, from_curve] = statistics::TuningMetricOf(schema);
  metric.flags |= UELU_METRIC_PRIMARY | UELU_METRIC_VALIDATION;
  const Metric* tracking = statistics::TrackingMetric(schema);
  schema.curve_metrics = tracking == nullptr ? std::vector<Metric>() : std::vector{*tracking};
  schema.final_metrics = from_curve ? std::vector<Metric>() : std::vector{metric};
  return schema;
}

ExperimentSpec HeatOf(const SearchPlan& plan, const PlannedExperiment& experiment,
                      std::size_t round, std::size_t rung, const search::Variant& variant) {
  ExperimentSpec heat = experiment.race_rungs.at(rung);
  std::vector<Value> moved;
  for (const Value& value : plan.points.at(variant.point).values) {
    if (value == *plan.points.front().Find(value.name)) continue;
    heat.settings.Set(value);
    if (std::ranges::count(experiment.spec.design.tuned, value.name) > 0) moved.push_back(value);
  }
  if (variant.doublings != 0)
    moved.push_back(Value::Number("gain_times", std::exp2(variant.doublings)));
  heat.name =
      RoundDir(experiment.spec.name, round) / absl::StrCat("rung-", rung + 1, NameSuffix(moved));
  heat.is_heat = true;
  heat.schema = ValidationPartOf(heat.schema);
  // Unlike its rungs, the experiment's own spec has the builds and script files that the output
  // folder has recorded.
  heat.builds = experiment.spec.builds;
  for (const auto& [name, file] : experiment.spec.script_files) heat.script_files[name] = file;
  return heat;
}

// The named activation that this finalist is, if the confirmation can run it in its published form.
// Otherwise null.
const Activation* FindNamedFinalist(const SearchPlan& plan, const search::Entrant& finalist) {
  const auto named = std::ranges::find(plan.named, finalist.name, &Activation::name);
  if (named != plan.named.end() && !plan.IsForMlp())
    return finalist.origin == search::Origin::kCatalogue ? &*named : nullptr;
  const bool is_it = named != plan.named.end() && finalist.published == finalist.name;
  return is_it && TunesTheGain(plan) ? &*named : nullptr;
}

// The arm that confirms a finalist. If the gain is tuned, the formula keeps its written or
// published scale, unless that is too far from the race's best gain for tuning to start from. If
// the gain is not tuned, the formula is rescaled to bend where the baseline does.
ArmSpec FinalistArm(const SearchPlan& plan, const search::Race& race, std::size_t id) {
  search::Entrant finalist = race.entrants()[id];
  if (!plan.IsForMlp()) return ArmInRole(plan, finalist);
  if (const Activation* named = FindNamedFinalist(plan, finalist)) {
    finalist.formula = named->formula;
    return ArmWithGain(finalist, 1);
  }
  const double gain = RacingGain(finalist, race.StandingsOf(id).back().best);
  if (!TunesTheGain(plan))
    return ArmWithGain(finalist,
                       RoundToDigits(gain / RacingGain(race.entrants()[*race.Baseline()], {}), 3));
  const double doublings = std::round(std::log2(gain));
  return ArmWithGain(finalist, std::abs(doublings) > 1 ? std::exp2(doublings) : 1);
}

}  // namespace

search::Race NewRace(const SearchPlan& plan, std::size_t rungs) {
  return {search::StagesOf(rungs, plan.points.size(), plan.gains), plan.named, plan.goal};
}

search::Rules RulesOf(const SearchPlan& plan) {
  search::Rules rules = plan.rules;
  for (const ArmSpec& rival : plan.rivals) {
    search::Entrant& entrant =
        rules.rivals.emplace_back(search::Origin::kRival, rival.formula, rival.name);
    if (plan.IsForMlp()) continue;
    // Evolution breeds nothing from the identity function, so it can stand for a rival that has no
    // formula in this role.
    entrant.formula = rival.roles.empty() ? Definition().Finish(Definition::Input())
                                          : rival.roles.front().formula;
    if (rival.roles.empty()) entrant.text = "(the model as it is)";
  }
  if (plan.forms) rules.propose = std::bind_front(search::Evolve, *plan.forms);
  return rules;
}

double RacingGain(const search::Entrant& entrant, const search::Variant& variant) {
  constexpr double kFarthestFromPublished = 8;
  // If a named activation bends this far from the usual inputs, the bend is only a detail such as
  // an epsilon, and the activation keeps its published scale.
  const bool is_detail =
      std::max(entrant.gain, 1 / entrant.gain) > kFarthestFromPublished &&
      (entrant.origin == search::Origin::kRival || entrant.origin == search::Origin::kCatalogue);
  return std::ldexp(is_detail ? 1 : entrant.gain, variant.doublings);
}

Formula RacedFormula(const SearchPlan& plan, const search::Entrant& entrant) {
  const auto rival = std::ranges::find(plan.rivals, entrant.name, &ArmSpec::name);
  return rival != plan.rivals.end() && rival->roles.empty()
             ? Formula()
             : search::FormulaInRole(entrant, plan.goal.role);
}

std::vector<Trial> TrialsOfRound(const SearchPlan& plan, const PlannedExperiment& experiment,
                                 const search::Race& race, std::size_t round) {
  std::map<std::tuple<std::size_t, std::size_t, int>, std::shared_ptr<const ExperimentSpec>> heats;
  std::vector<Trial> trials;
  for (const auto& [id, stage, variant, seed] : race.rounds().at(round - 1).runs) {
    const std::size_t rung = race.stages()[stage].rung;
    auto& heat = heats[{rung, variant.point, variant.doublings}];
    if (!heat)
      heat = std::make_shared<const ExperimentSpec>(HeatOf(plan, experiment, round, rung, variant));
    const search::Entrant& entrant = race.entrants()[id];
    trials.push_back({heat,
                      std::make_shared<const ArmSpec>(
                          plan.IsForMlp() ? ArmWithGain(entrant, RacingGain(entrant, variant))
                                          : ArmInRole(plan, entrant)),
                      plan.seeds.at(seed)});
  }
  return trials;
}

void KeepOnlyValidation(const Schema& of_heat, RunResult& run) {
  std::vector<Table> kept;
  const auto keep = [&](const char* name, std::vector<std::string> columns,
                        const std::vector<Metric>& metrics) {
    const Table* table = run.Find(name);
    if (table == nullptr) return;
    for (const Metric& metric : metrics) columns.push_back(metric.name);
    Table& part = kept.emplace_back(name);
    for (std::size_t row = 0; row < table->rows(); ++row) {
      Row cells;
      for (const std::string& column : columns) {
        if (const auto value = table->At(row, column)) cells.emplace_back(column, *value);
      }
      part.Append(cells);
    }
  };
  keep(UELU_TABLE_CURVE, {of_heat.step_name}, of_heat.curve_metrics);
  keep(UELU_TABLE_FINAL, {"best_" + of_heat.step_name, "total_seconds"}, of_heat.final_metrics);
  run.tables = std::move(kept);
}

std::vector<ArmSpec> ConfirmedArms(const SearchPlan& plan, const search::Race& race) {
  const std::optional<std::size_t> baseline = race.Baseline();
  if (!baseline) return {};
  std::vector<ArmSpec> arms = {plan.rivals.at(*baseline)};
  for (const std::size_t id : race.Finalists()) arms.push_back(FinalistArm(plan, race, id));
  for (ArmSpec& arm : arms) {
    arm.order = &arm - arms.data();
    arm.seeds = plan.rivals.front().seeds;
  }
  return arms;
}

std::string FinalistsProtocol(const SearchPlan& plan, const search::Race& race) {
  std::string text = plan.protocol_text;
  for (const std::size_t id : race.Finalists()) {
    const search::Entrant& finalist = race.entrants()[id];
    absl::StrAppend(&text, "\n[activations.", TomlKey(finalist.name), "]\ndefault = true\n");
    if (FindNamedFinalist(plan, finalist) == nullptr)
      text += formula::ToTomlKeys(FinalistArm(plan, race, id).Formulas().back().formula,
                                  plan.goal.role);
  }
  return text;
}

}  // namespace uelu::host
