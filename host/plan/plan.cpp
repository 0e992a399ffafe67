#include "host/plan/plan.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <functional>
#include <iterator>
#include <map>
#include <set>

#include "host/plan/arms.hpp"
#include "host/plan/experiments.hpp"
#include "host/plan/overrides.hpp"
#include "host/plan/own_settings.hpp"
#include "host/plan/reporter_choices.hpp"
#include "host/protocol/setting_value.hpp"
#include "host/study/gains.hpp"
#include "host/study/names.hpp"
#include "host/terminal/console.hpp"
#include "sdk/base/status.hpp"
#include "sdk/formula/graph/identity.hpp"
#include "sdk/formula/graph/roles.hpp"

namespace uelu::host {
namespace {

// The only reporter setting whose --set value an output folder does not remember.
constexpr std::string_view kFigures = "figures";

const std::string& NameOf(const ExperimentEntry& entry) { return entry.name; }
const std::string& NameOf(const ResolvedActivation& entry) { return entry.activation.name; }

// The experiments or activations that a command selects. A typed name may be that of an entry,
// which selects its whole sweep, or that of one point of a sweep, which starts with the entry's.
template <typename Entry>
class Selected {
 public:
  using Finder = std::function<absl::StatusOr<const Entry*>(const std::string& name)>;

  // With no names, it selects the entries that run by default.
  absl::Status Select(const std::vector<Entry>& entries, const std::vector<std::string>& names,
                      const Finder& find) {
    for (const std::string& name : names) {
      const absl::StatusOr<const Entry*> named = find(name);
      bool is_possible = false;
      for (const Entry& entry : entries) {
        if (named.ok() ? *named != &entry : !absl::StartsWithIgnoreCase(name, NameOf(entry) + "_"))
          continue;
        points_[&entry].push_back(named.ok() ? "" : name);
        is_possible = true;
      }
      if (!is_possible) return named.status();
      if (!named.ok()) unmatched_[absl::AsciiStrToLower(name)] = named.status();
    }
    for (const Entry& entry : entries) {
      if (names.empty() && entry.by_default) points_[&entry] = {""};
    }
    return absl::OkStatus();
  }

  bool empty() const { return points_.empty(); }
  bool Has(const Entry& entry) const { return points_.contains(&entry); }

  // Whether that point of the entry's sweep is selected. Call it for every point.
  bool Match(const Entry& entry, const std::string& point) {
    if (!Has(entry)) return false;
    unmatched_.erase(absl::AsciiStrToLower(point));
    return AmongNames("", points_.at(&entry)) || AmongNames(point, points_.at(&entry));
  }
  absl::Status CheckAllMatched() const {
    return unmatched_.empty() ? absl::OkStatus() : unmatched_.begin()->second;
  }

 private:
  std::map<const Entry*, std::vector<std::string>> points_;  // "" stands for all
  std::map<std::string, absl::Status> unmatched_;  // the typed points, each with its error
};

class Planner {
 public:
  Planner(const Protocol& protocol, const Catalog& catalog)
      : protocol_(protocol),
        catalog_(catalog),
        seeds_(protocol.seeds),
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

  absl::StatusOr<Study> Make(const PlanOptions& options) {
    const Selection& selection = options.selection;
    if (!selection.seeds.empty()) {
      UELU_ASSIGN_OR_RETURN(seeds_, ParseSeeds(selection.seeds));
    }
    UELU_RETURN_IF_ERROR(SelectExperiments(selection.experiments));
    if (options.with_arms) UELU_RETURN_IF_ERROR(SelectActivations(selection.activations));
    UELU_ASSIGN_OR_RETURN(const std::optional<Node> rungs, ReadRungs(options.rungs));
    Study study;
    for (const ExperimentEntry& entry : protocol_.experiments) {
      const auto plugin = catalog_.FindExperiment(entry.plugin, entry.name);
      const bool selected = selected_experiments_.Has(entry);
      if (selected) UELU_RETURN_IF_ERROR(At(entry.plugin_place, plugin.status()));
      if (!plugin.ok()) continue;
      UELU_ASSIGN_OR_RETURN(std::vector<PlannedExperiment> experiments,
                            ExperimentsOf(entry, **plugin,
                                          {OverridesFor(overrides_, entry, (*plugin)->plugin),
                                           OverridesFor(tune_, entry, (*plugin)->plugin), rungs}));
      std::vector<ArmSpec> arms;
      if (options.with_arms)
        UELU_RETURN_IF_ERROR(AddArms(entry, selection.activations.empty(), experiments, arms));
      for (const ArmSpec& arm : arms)
        UELU_RETURN_IF_ERROR(CheckTaken(arm, entry.place, (*plugin)->plugin));
      if (selected) UELU_RETURN_IF_ERROR(AddSelected(entry, std::move(experiments), arms, study));
    }
    UELU_RETURN_IF_ERROR(selected_experiments_.CheckAllMatched());
    UELU_RETURN_IF_ERROR(selected_activations_.CheckAllMatched());
    for (const Override& item : overrides_) UELU_RETURN_IF_ERROR(CheckIsHeeded(item, study));
    for (const Override& item : tune_) UELU_RETURN_IF_ERROR(CheckIsHeeded(item, study));
    UELU_RETURN_IF_ERROR(AddSetup(options.dry_run, study));
    UELU_RETURN_IF_ERROR(AddReporters(study));
    if (!options.with_arms) return study;
    std::erase_if(study.experiments, [](const PlannedExperiment& e) { return e.arms.empty(); });
    UELU_RETURN_IF_ERROR(CompleteDesigns(protocol_, options, seeds_, study));
    return study;
  }

  absl::StatusOr<std::vector<ReporterChoice>> Reporters(const OtherBaselines& others = {}) const {
    return ResolveReporters(protocol_, catalog_, activations_, overrides_, others);
  }

 private:
  absl::Status SelectExperiments(const std::vector<std::string>& names) {
    const auto find = [&](const std::string& name) {
      const auto entry = FindExperiment(protocol_, name);
      return entry.ok() ? entry : At("--experiments", entry.status());
    };
    UELU_RETURN_IF_ERROR(selected_experiments_.Select(protocol_.experiments, names, find));
    if (!selected_experiments_.empty()) return absl::OkStatus();
    return Invalid(protocol_.file.string(),
                   " has no experiment that runs by default; add an "
                   "[experiments.NAME] table, or start the file with extends = \"study.toml\"");
  }

  absl::Status SelectActivations(const std::vector<std::string>& names) {
    const auto find = [&](const std::string& name) {
      const auto entry = FindActivation(activations_, name);
      return entry.ok()
                 ? entry
                 : NotFound("--activations: ", entry.status().message(), catalog_.BrokenHint());
    };
    UELU_RETURN_IF_ERROR(selected_activations_.Select(activations_, names, find));
    if (!selected_activations_.empty()) return absl::OkStatus();
    return Invalid(protocol_.file.string(),
                   " has no activation that runs by default; add an "
                   "[activations.NAME] table, or give --activations");
  }

  absl::StatusOr<std::optional<Node>> ReadRungs(const std::string& typed) const {
    if (typed.empty()) return std::nullopt;
    Node node = Node::Typed("", typed, "--rungs");
    UELU_ASSIGN_OR_RETURN(const Value count, ReadValue(RungsSetting(), node));
    std::int64_t longest = 0;
    for (const ExperimentEntry& entry : protocol_.experiments) {
      if (selected_experiments_.Has(entry)) longest = std::max(longest, std::ssize(entry.ladder));
    }
    if (count.integer <= longest) return node;
    return node.Error(absl::StrCat("is ", typed, ", but the selected experiments have ",
                                   longest == 0 ? "no ladder" : absl::StrCat("at most ", longest)));
  }

  // The overrides that are for this entry's own settings.
  std::vector<Node> OverridesFor(const std::vector<Override>& overrides,
                                 const ExperimentEntry& entry,
                                 const ExperimentPlugin& plugin) const {
    std::vector<Node> nodes;
    for (const Override& item : overrides) {
      if (item.IsBare()
              ? selected_experiments_.Has(entry) &&
                    FindSetting(WithGainSettings(plugin.settings), item.node.key) != nullptr
              : item.experiment == &entry && item.activation == nullptr) {
        nodes.push_back(item.node);
      }
    }
    return nodes;
  }

  absl::Status AddSelected(const ExperimentEntry& entry, std::vector<PlannedExperiment> experiments,
                           const std::vector<ArmSpec>& arms, Study& study) {
    for (PlannedExperiment& experiment : experiments) {
      const std::string& name = experiment.spec.name;
      if (!selected_experiments_.Match(entry, name)) continue;
      const auto is_namesake = [&](const PlannedExperiment& other) {
        return SameName(other.spec.name, name);
      };
      if (std::ranges::any_of(study.experiments, is_namesake) ||
          FindExperiment(protocol_, name).value_or(&entry) != &entry) {
        return Invalid(entry.place, " has a sweep that makes a second experiment named \"", name,
                       "\"; rename one");
      }
      most_runs_ += arms.size() * (seeds_.size() + experiment.candidates.size());
      if (most_runs_ > kMostRuns) return TooManyRuns();
      experiment.spec.order = &entry - protocol_.experiments.data();
      experiment.arms = arms;
      for (const ArmSpec& arm : arms)
        UELU_RETURN_IF_ERROR(CheckOutputCanBeMatched(arm, experiment));
      study.experiments.push_back(std::move(experiment));
    }
    return absl::OkStatus();
  }

  // What the entry and the command line change in each activation's settings.
  absl::StatusOr<ActivationChanges> ChangesIn(const ExperimentEntry& entry) const {
    ActivationChanges changes;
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
    }
    return changes;
  }

  // The arms of one activation, as an entry's experiments would run them.
  static absl::StatusOr<std::vector<ArmSpec>> ArmsIn(
      const std::vector<PlannedExperiment>& experiments, const ResolvedActivation& resolved,
      const std::vector<Node>& changes, const absl::StatusOr<Formula>& shared_mlp) {
    std::vector<Node> nodes = resolved.settings;
    nodes.insert(nodes.end(), changes.begin(), changes.end());
    UELU_ASSIGN_OR_RETURN(std::vector<ArmSpec> arms,
                          ArmsOf(resolved, changes, experiments.front().declared));
    if (!resolved.HasOwnMlp()) {
      UELU_RETURN_IF_ERROR(shared_mlp.status());
      const std::string hash = formula::Hash(*shared_mlp);
      for (ArmSpec& arm : arms) {
        arm.formula = *shared_mlp;
        arm.formula_hash = hash;
      }
    }
    return AddOwnSettings(std::move(arms), nodes, experiments);
  }

  // The entry's `skip` applies only to activations that are selected by default.
  absl::Status AddArms(const ExperimentEntry& entry, bool by_default,
                       std::vector<PlannedExperiment>& experiments, std::vector<ArmSpec>& added) {
    std::set<const ResolvedActivation*> skipped;
    for (const Node& name : entry.skip) {
      const auto resolved = FindActivation(activations_, name.text);
      UELU_RETURN_IF_ERROR(At(name.place, resolved.status()));
      if (by_default) skipped.insert(*resolved);
    }
    UELU_ASSIGN_OR_RETURN(ActivationChanges changes, ChangesIn(entry));
    // An error in the reporters' settings is ignored here, since AddReporters reports it.
    const absl::StatusOr<Formula> shared_mlp = SharedMlp(
        activations_, changes, BaselineOf(Reporters().value_or(std::vector<ReporterChoice>()), ""));
    for (PlannedExperiment& experiment : experiments)
      experiment.shared_mlp = shared_mlp.value_or(Formula());

    std::set<std::string> names;
    const bool runs = selected_experiments_.Has(entry);
    for (const ResolvedActivation& resolved : activations_) {
      const bool is_wanted =
          runs && selected_activations_.Has(resolved) && !skipped.contains(&resolved);
      const bool is_set = !resolved.settings.empty() || changes.contains(&resolved);
      if (!is_wanted && !(is_set && resolved.problem.ok())) continue;
      UELU_ASSIGN_OR_RETURN(
          std::vector<ArmSpec> arms,
          is_wanted ? ArmsIn(experiments, resolved, changes[&resolved], shared_mlp)
                    : ArmsOf(resolved, changes[&resolved], experiments.front().declared));
      for (ArmSpec& arm : arms) {
        if (!is_wanted || !selected_activations_.Match(resolved, arm.name)) continue;
        if (!names.insert(absl::AsciiStrToLower(arm.name)).second) {
          return Invalid("a sweep's arm and another activation are both named \"", arm.name,
                         "\"; rename one");
        }
        if ((added.size() + 1) * seeds_.size() > kMostRuns) return TooManyRuns();
        arm.seeds = seeds_;
        added.push_back(std::move(arm));
      }
    }
    if (!runs || !by_default || !added.empty()) return absl::OkStatus();
    return Invalid(entry.place,
                   " skips every activation; shorten its `skip`, or give --activations");
  }

  absl::Status CheckBare(const Node& node, const Study& study) const {
    std::set<std::string> names;
    for (const PlannedExperiment& experiment : study.experiments) {
      if (FindSetting(experiment.declared, node.key) != nullptr) return absl::OkStatus();
      for (const Setting& setting : experiment.declared) names.insert(setting.name());
    }
    std::string hint = names.empty() ? "" : HintForSetting(node.key, {names.begin(), names.end()});
    for (const ResolvedActivation& resolved : activations_) {
      const Activation& activation = resolved.activation;
      if (selected_activations_.Has(resolved) &&
          FindSetting(formula::ParameterSettings(resolved.Formulas()), node.key) != nullptr) {
        hint = absl::StrCat("; for an activation's, write ", activation.name, ".", node.key);
      }
    }
    return node.Error("is not a setting of any selected experiment" + hint);
  }

  absl::Status AddSetup(bool dry_run, Study& study) const {
    Setup setup = protocol_.setup;
    setup.plugin_dirs.assign(catalog_.plugin_dirs.begin(), catalog_.plugin_dirs.end());
    for (const Override& item : overrides_) {
      if (!item.slurm) continue;
      UELU_ASSIGN_OR_RETURN(const Value value, ReadSetting(SlurmSettings(), "slurm", item.node));
      setup.slurm.Set(value);
    }
    for (PlannedExperiment& experiment : study.experiments) {
      setup.library = experiment.spec.setup.library;
      // A dry run's scores mean nothing, so they lead nowhere.
      if (dry_run) experiment.spec.grid.KeepToTheLists();
      for (ExperimentSpec* spec : experiment.AllSpecs()) {
        spec->dry_run = dry_run;
        spec->setup = setup;
      }
    }
    return absl::OkStatus();
  }

  absl::Status AddReporters(Study& study) {
    UELU_ASSIGN_OR_RETURN(study.reporters, Reporters());
    std::erase_if(overrides_, [&](const Override& item) {
      if (item.reporter == nullptr || !SameName(item.node.key, kFigures)) return false;
      study.report_overrides.push_back(
          absl::StrCat(item.reporter->plugin.name, ".", kFigures, "=", item.node.text));
      return true;
    });
    study.preferences.plugin_dirs = catalog_.plugin_dirs;
    UELU_ASSIGN_OR_RETURN(study.preferences.reporters, Reporters());
    return absl::OkStatus();
  }

  // Refuses, or warns of, an override that reaches nothing that is selected.
  absl::Status CheckIsHeeded(const Override& item, const Study& study) const {
    if (item.IsBare()) return CheckBare(item.node, study);
    if (item.experiment != nullptr && !selected_experiments_.Has(*item.experiment)) {
      Warn(absl::StrCat(item.node.place, " has no effect: that experiment is not selected"));
    } else if (item.activation != nullptr && !selected_activations_.empty() &&
               !selected_activations_.Has(*item.activation)) {
      Warn(absl::StrCat(item.node.place, " has no effect: that activation is not selected"));
    }
    return absl::OkStatus();
  }

  const Protocol& protocol_;
  const Catalog& catalog_;
  std::vector<std::int64_t> seeds_;
  std::vector<ResolvedActivation> activations_;
  std::vector<Override> overrides_;
  std::vector<Override> tune_;
  std::size_t most_runs_ = 0;  // so far, to refuse a study that is too large before it fills memory
  Selected<ExperimentEntry> selected_experiments_;
  Selected<ResolvedActivation> selected_activations_;
};

}  // namespace

absl::Status TooManyRuns() {
  return Invalid("the study has more runs than the limit of ", kMostRuns,
                 "; select fewer with --experiments, --activations or --seeds");
}

absl::StatusOr<Study> PlanStudy(const Protocol& protocol, const Catalog& catalog,
                                const PlanOptions& options) {
  Planner planner(protocol, catalog);
  UELU_RETURN_IF_ERROR(planner.Accept(options.overrides, options.tune));
  return planner.Make(options);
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
