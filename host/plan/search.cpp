#include "host/plan/search.hpp"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <set>

#include "host/plan/arms.hpp"
#include "host/plan/formulas_file.hpp"
#include "host/plan/reporter_choices.hpp"
#include "host/plan/sweep.hpp"
#include "host/protocol/setting_value.hpp"
#include "host/study/candidates.hpp"
#include "host/study/gains.hpp"
#include "host/study/heats.hpp"
#include "host/study/names.hpp"
#include "host/study/tuning.hpp"
#include "host/terminal/console.hpp"
#include "sdk/base/status.hpp"
#include "sdk/formula/graph/operations.hpp"
#include "sdk/formula/graph/roles.hpp"
#include "sdk/formula/scale/gains.hpp"
#include "sdk/statistics/outcome.hpp"
#include "sdk/statistics/tuning.hpp"

namespace uelu::host {
namespace {

constexpr std::size_t kUsualRungs = 3;

void AddGainsUnlessSet(const ExperimentPlugin& plugin, ExperimentEntry& entry) {
  const bool has_its_own = std::ranges::any_of(plugin.settings, IsGainSetting, &Setting::name);
  if (has_its_own || statistics::Direction(statistics::TuningMetricOf(plugin.schema).metric) == 0)
    return;
  std::vector<std::string> given;
  for (const std::vector<Node>* nodes : {&entry.settings, &entry.tune}) {
    for (const Node& node : *nodes) given.push_back(node.key);
  }
  for (const Node& rung : entry.ladder) {
    for (const Node& node : rung.children) given.push_back(node.key);
  }
  if (!AmongNames(formula::kMatchOutput, given))
    entry.settings.push_back(Node::Typed(formula::kMatchOutput, "true", "a search's match_output"));
  if (!AmongNames(formula::kInputGain, given))
    entry.tune.push_back(Node::Typed(formula::kInputGain, "0.5,1,2", "a search's tune.input_gain"));
}

absl::Status CheckIsOneEntry(const Protocol& protocol, const Study& study) {
  std::set<std::string> names;
  for (const PlannedExperiment& experiment : study.experiments)
    names.insert(protocol.experiments.at(experiment.spec.order).name);
  if (names.size() == 1) return absl::OkStatus();
  return Invalid("a search needs one experiment, and ", protocol.file.string(), " has ",
                 absl::StrJoin(names, ", "), "; choose one with --experiments");
}

// Chooses the combinations of tuned settings that the race tries. The race varies the input gain by
// itself, so every point has the grid's middle gain. The user's formulas try other gains on the
// first rung too. Evolved ones do so only on the last, since there are many more of them.
void AddPoints(const PlannedExperiment& raced, const SearchOptions& search, SearchPlan& plan) {
  if (!raced.spec.design.IsTuned()) return plan.points.assign(1, {});
  for (const std::vector<Value>& values : ValuesAroundTheMiddle(raced.spec))
    plan.points.push_back(TunedSettingsAt(raced, values));
  if (!raced.spec.has_gains || !raced.Tunes(formula::kInputGain)) return;
  const double middle = plan.points.front().Number(formula::kInputGain);
  std::erase_if(plan.points,
                [&](const Settings& point) { return point.Number(formula::kInputGain) != middle; });
  if (!plan.IsForMlp()) return;
  plan.gains = search.formulas.empty() ? search::GainTuning::kLastRung
                                       : search::GainTuning::kFirstAndLastRung;
}

absl::StatusOr<ExperimentSpec> RungOf(const PlannedExperiment& raced, const Settings& middle,
                                      const Node& rung) {
  ExperimentSpec spec = raced.candidates.empty() ? raced.spec : raced.candidates.front();
  spec.name = raced.spec.name;
  spec.design = {};
  spec.lengths = {};
  for (const Value& value : middle.values) spec.settings.Set(value);
  for (const Node& node : rung.children) {
    const Setting* setting = FindSetting(raced.declared, node.key);
    if (setting != nullptr && (raced.Tunes(setting->name()) || IsGainSetting(setting->name())))
      return node.Error("is tuned or is a gain, so a rung cannot set it");
  }
  if (rung.children.empty()) return spec;
  Sweep sweep(raced.declared, spec.plugin);
  UELU_RETURN_IF_ERROR(sweep.SetLadder({rung}));
  UELU_ASSIGN_OR_RETURN(const std::vector<SweepPoint> points,
                        sweep.Points(spec.settings, 1, "", ""));
  spec.settings = points.front().settings;
  return spec;
}

// A single rung is run twice: first by every formula, and then by the best with more seeds.
absl::Status AddRungs(std::vector<Node> rungs, const SearchPlan& plan, PlannedExperiment& raced) {
  if (rungs.empty()) rungs.resize(kUsualRungs);
  if (rungs.size() == 1) rungs.push_back(Node(rungs.front()));
  for (const Node& rung : rungs) {
    UELU_ASSIGN_OR_RETURN(ExperimentSpec spec, RungOf(raced, plan.points.front(), rung));
    raced.race_rungs.push_back(std::move(spec));
  }
  return absl::OkStatus();
}

// The race's seeds are far from any usual seed, and from those that tuning adds.
std::vector<std::int64_t> RaceSeeds(const PlannedExperiment& raced, const SearchPlan& plan) {
  constexpr std::int64_t kFirstSeed = 2'000'001;
  const search::Stage last = NewRace(plan, raced.race_rungs.size()).stages().back();
  const Design& design = raced.spec.design;
  std::set<std::int64_t> taken(design.seeds.begin(), design.seeds.end());
  taken.insert(design.tune_seeds.begin(), design.tune_seeds.end());
  taken.insert(raced.arms.front().seeds.begin(), raced.arms.front().seeds.end());
  std::vector<std::int64_t> seeds;
  for (std::int64_t seed = kFirstSeed; seeds.size() < last.first_seed + last.seeds; ++seed) {
    if (!taken.contains(seed)) seeds.push_back(seed);
  }
  return seeds;
}

// Reserves the most runs that a confirmation can take, since the budget is a hard limit. Tuning's
// own worst case is very large, so tuning is capped at UsualTuningRuns.
void ReserveConfirmation(PlannedExperiment& experiment, search::Rules& rules) {
  ExperimentSpec& spec = experiment.spec;
  spec.grid.most_runs = UsualTuningRuns(spec);
  const std::size_t first = experiment.arms.front().seeds.size();
  const std::size_t runs =
      spec.grid.most_runs + (spec.design.IsSequential() ? spec.design.seeds.size() : first);
  rules.runs_of_a_finalist += static_cast<std::int64_t>(runs);
  rules.runs_of_the_baseline += static_cast<std::int64_t>(
      runs + spec.lengths.shares.size() * std::min(kSeedsOfALength, first));
}

// The activations that are one formula in the plan's role can enter its race. No other entrant may
// take the name of any of the rest, since finalists.toml would then make one entry of the two.
void AddNamedActivations(const Protocol& protocol, const Catalog& catalog, SearchPlan& plan) {
  for (const ResolvedActivation& resolved : ResolveActivations(protocol, catalog)) {
    const absl::StatusOr<std::vector<ArmSpec>> arms = ArmsOf(resolved, {});
    const std::vector<RoleFormula> formulas =
        arms.ok() ? arms->front().Formulas() : std::vector<RoleFormula>();
    // A sweep's arms have other names.
    const bool can_enter = formulas.size() == 1 && formulas.front().role == plan.goal.role &&
                           arms->front().sweep.empty() &&
                           std::ranges::none_of(resolved.settings, IsOwnSettings);
    if (can_enter) plan.named.push_back({arms->front().name, "", {}, formulas.front().formula});
    std::vector<std::string>& reserved = plan.goal.reserved_names;
    if (!can_enter || !plan.IsForMlp()) reserved.push_back(resolved.activation.name);
    if (!plan.IsForMlp())
      std::ranges::copy(resolved.activation.aliases, std::back_inserter(reserved));
  }
}

// Removes the arms that cannot be rivals. A finalist differs from the plain baseline only in the
// searched role, so a rival may differ in nothing else either.
absl::Status KeepOnlyRivals(const std::string& role, Study& study) {
  std::set<std::string> left_out;
  for (PlannedExperiment& experiment : study.experiments) {
    std::erase_if(experiment.arms, [&](const ArmSpec& arm) {
      const bool is_rival =
          arm.settings.values.empty() &&
          std::ranges::count(arm.roles, role, &RoleFormula::role) == std::ssize(arm.roles) &&
          (role == UELU_ROLE_MLP || (!experiment.shared_mlp.nodes.empty() &&
                                     formula::AreSame(arm.formula, experiment.shared_mlp)));
      if (!is_rival) left_out.insert(arm.name);
      return !is_rival;
    });
    if (std::ranges::any_of(experiment.arms, [](const ArmSpec& arm) { return arm.roles.empty(); }))
      continue;
    return Invalid("a search for ", role,
                   " needs the baseline among its rivals, with no other role and no settings of "
                   "its own; add it with --activations, or name it in the reporters' `baseline`");
  }
  if (!left_out.empty())
    Notice(absl::StrCat("not rivals, since they differ from the baseline in more than ", role, ": ",
                        absl::StrJoin(left_out, ", ")));
  return absl::OkStatus();
}

absl::StatusOr<search::Forms> FormsOf(const SearchEntry& entry, const SearchPlan& plan,
                                      const ExperimentPlugin& plugin) {
  search::Forms forms{false, entry.trainable, static_cast<std::uint64_t>(entry.seed)};
  if (!plan.IsForMlp()) {
    forms.gated = formula::FindRole(plan.goal.role)->has_second_input &&
                  (!entry.gated || entry.gated->integer != 0);
    return forms;
  }
  // A script may not be written for a second input, whatever its plugin declares.
  forms.gated = entry.gated ? entry.gated->integer != 0
                            : std::ranges::any_of(plan.rivals, formula::IsGated, &ArmSpec::formula);
  if (forms.gated && entry.gated && (plugin.takes & UELU_TAKES_GATES) == 0)
    return entry.gated->Error(absl::StrCat("is true, but the plugin \"", plugin.name,
                                           "\" does not declare UELU_TAKES_GATES"));
  return forms;
}

absl::Status CheckCanBeJudged(const ExperimentEntry& entry, const PlannedExperiment& raced) {
  const Schema& schema = raced.spec.schema;
  if (statistics::Direction(statistics::TuningMetricOf(schema).metric) == 0 ||
      statistics::Direction(statistics::PrimaryMetric(schema)) == 0) {
    return Invalid(entry.place, " cannot be searched: \"", raced.spec.plugin,
                   "\" does not say whether more or less of its metric is better");
  }
  if (std::max(raced.arms.front().seeds.size(), raced.spec.design.seeds.size()) > 1)
    return absl::OkStatus();
  return Invalid(
      "one seed cannot confirm a finalist; give the protocol more `seeds`, or give --seeds");
}

}  // namespace

absl::StatusOr<Study> PlanSearch(Protocol protocol, const Catalog& catalog,
                                 const PlanOptions& options, const SearchOptions& search,
                                 const std::filesystem::path& root) {
  if (search.runs == 0 && !protocol.search.runs && search.formulas.empty())
    return Invalid(
        "say how many runs the search may take, with --runs N or with `runs` in [search]");
  UELU_ASSIGN_OR_RETURN(
      const Value role,
      ReadValue(
          RoleSetting(),
          Node::Typed("", search.role.empty() ? protocol.search.role : search.role, "--role")));
  for (ExperimentEntry& entry : protocol.experiments) {
    const auto listed = catalog.FindExperiment(entry.plugin, entry.name);
    if (listed.ok() && role.text == UELU_ROLE_MLP) AddGainsUnlessSet((*listed)->plugin, entry);
  }
  UELU_ASSIGN_OR_RETURN(Study study, PlanStudy(protocol, catalog, options));
  UELU_RETURN_IF_ERROR(CheckIsOneEntry(protocol, study));
  PlannedExperiment& raced = study.experiments.front();
  const ExperimentEntry& entry = protocol.experiments.at(raced.spec.order);
  UELU_ASSIGN_OR_RETURN(const auto* listed, catalog.FindExperiment(entry.plugin, entry.name));
  if (const std::string missing = MissingPlaceOf(role.text, listed->plugin); !missing.empty())
    return Invalid(entry.place, " cannot be searched for ", missing);
  UELU_RETURN_IF_ERROR(KeepOnlyRivals(role.text, study));
  UELU_RETURN_IF_ERROR(CheckCanBeJudged(entry, raced));

  for (const std::string& text : options.overrides) {
    UELU_ASSIGN_OR_RETURN(const Assignment assignment, ParseAssignment("--set", text));
    if (SameName(assignment.node.key, kBaseline) &&
        FindSetting(raced.declared, kBaseline) == nullptr)
      return assignment.node.Error(
          "cannot be set, since a search takes its best rival; choose the rivals with "
          "--activations");
  }

  SearchPlan plan{
      .goal = {role.text},
      .rivals = raced.arms,
      .rules = {
          .budget = search.runs > 0 ? search.runs : protocol.search.runs.value_or(kMostRuns),
          .keep = static_cast<std::size_t>(search.keep > 0 ? search.keep : protocol.search.keep),
          .confirms = !search.no_confirm}};
  AddNamedActivations(protocol, catalog, plan);
  for (PlannedExperiment& experiment : study.experiments) {
    for (ExperimentSpec* spec : experiment.AllSpecs()) spec->is_of_search = true;
    plan.experiments.push_back(experiment.spec.name);
    ReserveConfirmation(experiment, plan.rules);
  }
  AddPoints(raced, search, plan);
  UELU_RETURN_IF_ERROR(AddRungs(protocol.search.rungs, plan, raced));
  plan.seeds = RaceSeeds(raced, plan);
  if (search.formulas.empty()) {
    UELU_ASSIGN_OR_RETURN(plan.forms, FormsOf(protocol.search, plan, listed->plugin));
  } else {
    UELU_ASSIGN_OR_RETURN(plan.rules.given, ReadFormulasFile(search.formulas, protocol, catalog,
                                                             listed->plugin, role.text));
  }
  UELU_ASSIGN_OR_RETURN(plan.protocol_text,
                        ProtocolTextOf(protocol, catalog, options, study, root));
  study.search = std::move(plan);
  return study;
}

}  // namespace uelu::host
