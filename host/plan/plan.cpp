#include "host/plan/plan.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "host/plan/arms.hpp"
#include "host/plan/experiments.hpp"
#include "host/plan/overrides.hpp"
#include "host/plan/reporter_choices.hpp"
#include "host/plan/seeds.hpp"
#include "host/protocol/setting_value.hpp"
#include "host/study/names.hpp"
#include "host/terminal/console.hpp"
#include "sdk/base/status.hpp"
#include "sdk/base/suggest.hpp"
#include "sdk/formula/graph/operations.hpp"
#include "sdk/formula/graph/parameters.hpp"

namespace uelu::host {
namespace {

// An activation that was selected: all its arms, or the one of a sweep that has this name.
struct SelectedActivation {
  const ResolvedActivation* resolved;
  std::string arm{};
  bool by_default = false;  // the command did not name it
};

absl::Status CheckTaken(const ArmSpec& arm, const ExperimentEntry& entry,
                        const ExperimentPlugin& plugin) {
  const std::uint64_t lacking = formula::NeedsOf(arm.formula) & ~plugin.takes;
  for (const auto& [need, what, flag] :
       {std::tuple{UELU_TAKES_GATES, "is gated, and needs a second input u", "UELU_TAKES_GATES"},
        {UELU_TAKES_REDUCTIONS, "reduces over channels", "UELU_TAKES_REDUCTIONS"},
        {UELU_TAKES_RANDOM_STARTS, "has a parameter that starts at random",
         "UELU_TAKES_RANDOM_STARTS"}}) {
    if ((lacking & need) == 0) continue;
    return absl::InvalidArgumentError(
        absl::StrCat(entry.place, " cannot train \"", arm.name, "\", which ", what,
                     ": the plugin \"", plugin.name, "\" does not declare ", flag,
                     ". Leave one of the two out with --experiments or --activations"));
  }
  return absl::OkStatus();
}

class Planner {
 public:
  Planner(const Protocol& protocol, const Catalog& catalog)
      : protocol_(protocol),
        catalog_(catalog),
        activations_(ResolveActivations(protocol, catalog)) {}

  absl::Status Accept(const std::vector<std::string>& overrides,
                      const std::vector<std::string>& tune = {}) {
    UELU_ASSIGN_OR_RETURN(overrides_, ReadOverrides(overrides, protocol_, activations_, catalog_));
    UELU_ASSIGN_OR_RETURN(tune_, ReadOverrides(tune, protocol_, activations_, catalog_, "--tune"));
    for (const Override& item : tune_) {
      if (item.activation == nullptr && item.reporter == nullptr && !item.slurm) continue;
      return item.node.Error(
          "is not an experiment's setting, and every activation must have the same candidates");
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Plan> Make(const Selection& selection, bool with_arms) {
    Plan plan{{}, protocol_.seeds, {}, protocol_.slurm, {}};
    if (!selection.seeds.empty()) {
      UELU_ASSIGN_OR_RETURN(plan.seeds, ParseSeeds(selection.seeds));
    }
    UELU_RETURN_IF_ERROR(SelectExperiments(selection.experiments));
    if (with_arms) UELU_RETURN_IF_ERROR(SelectActivations(selection.activations));
    for (const ExperimentEntry& entry : protocol_.experiments) {
      const auto plugin = catalog_.FindExperiment(entry.plugin, entry.name);
      const bool selected = selected_experiments_.contains(&entry);
      if (selected) UELU_RETURN_IF_ERROR(At(entry.plugin_place, plugin.status()));
      if (!plugin.ok()) continue;
      UELU_ASSIGN_OR_RETURN(std::vector<PlannedExperiment> experiments,
                            ExperimentsOf(entry, **plugin,
                                          {Reaching(overrides_, entry, (*plugin)->plugin),
                                           Reaching(tune_, entry, (*plugin)->plugin)}));
      PlannedExperiment shared;
      if (with_arms) UELU_RETURN_IF_ERROR(AddArms(entry, plan.seeds.size(), shared));
      for (const ArmSpec& arm : shared.arms)
        UELU_RETURN_IF_ERROR(CheckTaken(arm, entry, (*plugin)->plugin));
      if (selected) UELU_RETURN_IF_ERROR(AddSelected(entry, std::move(experiments), shared, plan));
    }
    UELU_RETURN_IF_ERROR(CheckSelectedExperimentsExist(plan));
    UELU_RETURN_IF_ERROR(CheckSelectedArmsExist(plan));
    for (const Override& item : overrides_) UELU_RETURN_IF_ERROR(ApplyGlobalOverride(item, plan));
    for (const Override& item : tune_) UELU_RETURN_IF_ERROR(ApplyGlobalOverride(item, plan));
    UELU_ASSIGN_OR_RETURN(plan.reporters, Reporters());
    std::erase_if(overrides_, [](const Override& item) {
      return item.reporter != nullptr && SameName(item.node.key, kFigures);
    });
    UELU_ASSIGN_OR_RETURN(plan.lasting_reporters, Reporters());
    return plan;
  }

  absl::StatusOr<std::vector<ReporterChoice>> Reporters(const OtherBaselines& others = {}) const {
    return ChooseReporters(protocol_, catalog_, activations_, overrides_, others);
  }

 private:
  absl::Status NoSuchExperiment(const std::string& name) const {
    return At("--experiments", FindExperiment(protocol_, name).status());
  }

  absl::Status SelectExperiments(const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      const ExperimentEntry* named = FindExperiment(protocol_, name).value_or(nullptr);
      bool found = false;
      for (const ExperimentEntry& entry : protocol_.experiments) {
        if (named != nullptr ? named != &entry
                             : !absl::StartsWithIgnoreCase(name, entry.name + "_"))
          continue;
        selected_experiments_[&entry].push_back(named != nullptr ? "" : name);
        found = true;
      }
      if (!found) return NoSuchExperiment(name);
    }
    for (const ExperimentEntry& entry : protocol_.experiments) {
      if (names.empty() && entry.by_default) selected_experiments_[&entry] = {""};
    }
    if (!selected_experiments_.empty()) return absl::OkStatus();
    return absl::InvalidArgumentError(
        absl::StrCat(protocol_.file.string(),
                     " has no experiment that runs by default; add an "
                     "[experiments.NAME] table, or start the file with extends = \"study.toml\""));
  }

  absl::Status NoSuchActivation(const std::string& name) const {
    return absl::NotFoundError(
        absl::StrCat("--activations: ", FindActivation(activations_, name).status().message(),
                     catalog_.BrokenHint()));
  }

  absl::Status SelectActivations(const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      const std::size_t before = selected_activations_.size();
      const ResolvedActivation* named = FindActivation(activations_, name).value_or(nullptr);
      if (named != nullptr) selected_activations_.push_back({named});
      for (const ResolvedActivation& resolved : activations_) {
        if (named == nullptr && resolved.problem.ok() &&
            absl::StartsWithIgnoreCase(name, resolved.activation.name + "_")) {
          selected_activations_.push_back({&resolved, name});
        }
      }
      if (selected_activations_.size() == before) return NoSuchActivation(name);
    }
    for (const ResolvedActivation& resolved : activations_) {
      if (names.empty() && resolved.by_default)
        selected_activations_.push_back({.resolved = &resolved, .by_default = true});
    }
    if (!selected_activations_.empty()) return absl::OkStatus();
    return absl::InvalidArgumentError(
        absl::StrCat(protocol_.file.string(),
                     " has no activation that runs by default; add an "
                     "[activations.NAME] table, or give --activations"));
  }

  // The overrides that are for this entry's own settings.
  std::vector<Node> Reaching(const std::vector<Override>& overrides, const ExperimentEntry& entry,
                             const ExperimentPlugin& plugin) const {
    std::vector<Node> nodes;
    for (const Override& item : overrides) {
      if (item.IsBare() ? selected_experiments_.contains(&entry) &&
                              FindSetting(plugin.settings, item.node.key) != nullptr
                        : item.experiment == &entry && item.activation == nullptr) {
        nodes.push_back(item.node);
      }
    }
    return nodes;
  }

  // `shared` has the arms and the arguments that all of the entry's experiments get.
  absl::Status AddSelected(const ExperimentEntry& entry, std::vector<PlannedExperiment> experiments,
                           const PlannedExperiment& shared, Plan& plan) const {
    const std::vector<std::string>& wanted = selected_experiments_.at(&entry);
    for (PlannedExperiment& experiment : experiments) {
      const std::string& name = experiment.spec.name;
      if (!AmongNames("", wanted) && !AmongNames(name, wanted)) continue;
      const auto is_namesake = [&](const PlannedExperiment& other) {
        return SameName(other.spec.name, name);
      };
      if (std::ranges::any_of(plan.experiments, is_namesake) ||
          FindExperiment(protocol_, name).value_or(&entry) != &entry) {
        return absl::InvalidArgumentError(
            absl::StrCat(entry.place, " has a sweep that makes a second experiment named \"", name,
                         "\"; rename one"));
      }
      if (shared.arms.size() * experiment.candidates.size() > kMostRuns) return TooManyRuns();
      experiment.spec.order = &entry - protocol_.experiments.data();
      experiment.arms = shared.arms;
      for (PlannedExperiment& candidate : experiment.candidates) candidate.arms = shared.arms;
      std::ranges::copy(shared.arguments, std::back_inserter(experiment.arguments));
      plan.experiments.push_back(std::move(experiment));
      if (plan.CountMostRuns() > kMostRuns) return TooManyRuns();
    }
    return absl::OkStatus();
  }

  absl::Status CheckSelectedExperimentsExist(const Plan& plan) const {
    std::vector<std::string> names = {""};
    for (const PlannedExperiment& experiment : plan.experiments)
      names.push_back(experiment.spec.name);
    for (const auto& [entry, wanted] : selected_experiments_) {
      for (const std::string& name : wanted) {
        if (!AmongNames(name, names)) return NoSuchExperiment(name);
      }
    }
    return absl::OkStatus();
  }

  // For each activation that the entry runs, the names of the arms that it runs, or "" for all.
  using WantedArms = std::map<const ResolvedActivation*, std::vector<std::string>>;

  absl::StatusOr<WantedArms> WantedBy(const ExperimentEntry& entry) const {
    std::set<const ResolvedActivation*> skipped;
    for (const Node& name : entry.skip) {
      const auto resolved = FindActivation(activations_, name.text);
      UELU_RETURN_IF_ERROR(At(name.place, resolved.status()));
      skipped.insert(*resolved);
    }
    WantedArms wanted;
    if (!selected_experiments_.contains(&entry)) return wanted;
    for (const SelectedActivation& selected : selected_activations_) {
      if (!selected.by_default || !skipped.contains(selected.resolved))
        wanted[selected.resolved].push_back(selected.arm);
    }
    if (!wanted.empty()) return wanted;
    return absl::InvalidArgumentError(absl::StrCat(
        entry.place, " skips every activation; shorten its `skip`, or give --activations"));
  }

  absl::Status AddArms(const ExperimentEntry& entry, std::size_t seeds,
                       PlannedExperiment& experiment) const {
    std::map<const ResolvedActivation*, std::vector<Node>> changes;
    for (const Node& table : entry.activations) {
      const auto resolved = FindActivation(activations_, table.key);
      UELU_RETURN_IF_ERROR(At(table.place, resolved.status()));
      std::ranges::copy(table.children, std::back_inserter(changes[*resolved]));
    }
    for (const Override& item : overrides_) {
      if (item.activation == nullptr || (item.experiment != nullptr && item.experiment != &entry)) {
        continue;
      }
      changes[item.activation].push_back(item.node);
      experiment.arguments.insert(
          experiment.arguments.end(),
          {"--set", absl::StrCat(entry.name, ".", item.activation->activation.name, ".",
                                 item.node.key, "=", item.node.text)});
    }
    UELU_ASSIGN_OR_RETURN(WantedArms wanted, WantedBy(entry));
    std::set<std::string> names;
    for (const ResolvedActivation& resolved : activations_) {
      const bool is_set = !resolved.settings.empty() || changes.contains(&resolved);
      if (!wanted.contains(&resolved) && !(is_set && resolved.problem.ok())) continue;
      UELU_ASSIGN_OR_RETURN(std::vector<ArmSpec> arms, ArmsOf(resolved, changes[&resolved]));
      for (ArmSpec& arm : arms) {
        if (!AmongNames("", wanted[&resolved]) && !AmongNames(arm.name, wanted[&resolved]))
          continue;
        if (!names.insert(absl::AsciiStrToLower(arm.name)).second) {
          return absl::InvalidArgumentError(
              absl::StrCat("a sweep's arm and another activation are both named \"", arm.name,
                           "\"; rename one"));
        }
        experiment.arms.push_back(std::move(arm));
      }
      if (experiment.arms.size() * seeds > kMostRuns) return TooManyRuns();
    }
    return absl::OkStatus();
  }

  absl::Status CheckSelectedArmsExist(const Plan& plan) const {
    std::set<std::string> names = {""};
    for (const PlannedExperiment& experiment : plan.experiments) {
      for (const ArmSpec& arm : experiment.arms) names.insert(absl::AsciiStrToLower(arm.name));
    }
    for (const SelectedActivation& selected : selected_activations_) {
      if (!names.contains(absl::AsciiStrToLower(selected.arm)))
        return NoSuchActivation(selected.arm);
    }
    return absl::OkStatus();
  }

  absl::Status CheckBare(const Node& node, const Plan& plan) const {
    std::set<std::string> names;
    for (const PlannedExperiment& experiment : plan.experiments) {
      if (FindSetting(experiment.declared, node.key) != nullptr) return absl::OkStatus();
      for (const Setting& setting : experiment.declared) names.insert(setting.name());
    }
    std::string hint = Suggestion(node.key, std::vector(names.begin(), names.end()));
    for (const SelectedActivation& selected : selected_activations_) {
      const Activation& activation = selected.resolved->activation;
      if (FindSetting(formula::ParameterSettings(activation.formula), node.key) != nullptr) {
        hint = absl::StrCat("; for an activation's, write ", activation.name, ".", node.key);
      }
    }
    return node.Error("is not a setting of any selected experiment" + hint);
  }

  // Applies an override that is not for one experiment, and makes sure that none goes unheeded.
  absl::Status ApplyGlobalOverride(const Override& item, Plan& plan) const {
    if (item.IsBare()) return CheckBare(item.node, plan);
    if (item.slurm) {
      UELU_ASSIGN_OR_RETURN(const Value value, ReadSetting(SlurmSettings(), "slurm", item.node));
      plan.slurm.Set(value);
    }
    if (item.slurm || item.reporter != nullptr) {
      plan.overrides.push_back(absl::StrCat(item.slurm ? "slurm" : item.reporter->plugin.name, ".",
                                            item.node.key, "=", item.node.text));
    }
    if (item.experiment != nullptr && !selected_experiments_.contains(item.experiment)) {
      Warn(absl::StrCat(item.node.place, " has no effect: that experiment is not selected"));
    } else if (item.activation != nullptr && !selected_activations_.empty() &&
               std::ranges::count(selected_activations_, item.activation,
                                  &SelectedActivation::resolved) == 0) {
      Warn(absl::StrCat(item.node.place, " has no effect: that activation is not selected"));
    }
    return absl::OkStatus();
  }

  const Protocol& protocol_;
  const Catalog& catalog_;
  std::vector<ResolvedActivation> activations_;
  std::vector<Override> overrides_;
  std::vector<Override> tune_;
  // For each entry, the names of the experiments of its sweep that are wanted; "" for all.
  std::map<const ExperimentEntry*, std::vector<std::string>> selected_experiments_;
  std::vector<SelectedActivation> selected_activations_;
};

}  // namespace

absl::Status TooManyRuns() {
  return absl::InvalidArgumentError(
      absl::StrCat("the study has more runs than the limit of ", kMostRuns,
                   "; select fewer with --experiments, --activations or --seeds"));
}

// Those are the settings that tuning has added to the ones that are not identity.
bool PlannedExperiment::Tunes(const std::string& setting) const {
  return !candidates.empty() &&
         std::ranges::count(spec.not_identity, setting) >
             std::ranges::count(candidates.front().spec.not_identity, setting);
}

std::size_t Plan::CountRuns() const {
  std::size_t arms = 0;
  for (const PlannedExperiment& experiment : experiments) arms += experiment.arms.size();
  return arms * seeds.size();
}

std::size_t Plan::CountMostRuns() const {
  std::size_t runs = 0;
  for (const PlannedExperiment& experiment : experiments) {
    const Design& design = experiment.spec.design;
    runs += experiment.arms.size() *
            (std::max(seeds.size(), design.seeds.size()) +
             experiment.candidates.size() * std::max<std::size_t>(design.tune_seeds.size(), 1));
  }
  return runs;
}

absl::StatusOr<Plan> MakePlan(const Protocol& protocol, const Catalog& catalog,
                              const Selection& selection, const std::vector<std::string>& overrides,
                              const DesignOptions& design) {
  Planner planner(protocol, catalog);
  UELU_RETURN_IF_ERROR(planner.Accept(overrides, design.tune));
  UELU_ASSIGN_OR_RETURN(Plan plan, planner.Make(selection, true));
  UELU_RETURN_IF_ERROR(AssignSeeds(protocol, design, plan));
  return plan;
}

absl::StatusOr<Plan> MakePlanWithoutArms(const Protocol& protocol, const Catalog& catalog,
                                         const Selection& selection,
                                         const std::vector<std::string>& overrides) {
  Planner planner(protocol, catalog);
  UELU_RETURN_IF_ERROR(planner.Accept(overrides));
  return planner.Make(selection, false);
}

absl::StatusOr<std::vector<ReporterChoice>> PlanReporters(const Protocol& protocol,
                                                          const Catalog& catalog,
                                                          const std::vector<std::string>& overrides,
                                                          const OtherBaselines& others) {
  Planner planner(protocol, catalog);
  UELU_RETURN_IF_ERROR(planner.Accept(overrides));
  return planner.Reporters(others);
}

}  // namespace uelu::host
