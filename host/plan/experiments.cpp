#include "host/plan/experiments.hpp"

#include <absl/strings/ascii.h>

#include <iterator>

#include "host/plan/plan.hpp"
#include "host/plan/sweep.hpp"
#include "host/protocol/setting_value.hpp"
#include "host/study/candidates.hpp"
#include "host/study/gains.hpp"
#include "host/study/names.hpp"
#include "host/study/setting_text.hpp"
#include "host/study/settled.hpp"
#include "sdk/base/status.hpp"
#include "sdk/statistics/outcome.hpp"
#include "sdk/statistics/tuning.hpp"

namespace uelu::host {
namespace {

constexpr std::size_t kLargestGrid = 1000;

class Expander {
 public:
  Expander(const ExperimentEntry& entry, const Listed<ExperimentPlugin>& listed)
      : entry_(entry),
        listed_(listed),
        plugin_(listed.plugin),
        declared_(WithGainSettings(plugin_.settings)),
        sweep_(declared_, plugin_.name),
        grid_(sweep_) {}

  absl::Status Read(const EntryOverrides& overrides) {
    for (const Node& node : entry_.settings) UELU_RETURN_IF_ERROR(Set(node));
    UELU_RETURN_IF_ERROR(ReadLadder(overrides.rungs ? overrides.rungs : entry_.rungs));
    for (const Node& node : entry_.tune) UELU_RETURN_IF_ERROR(Tune(node));
    for (const Node& node : overrides.settings) {
      UELU_RETURN_IF_ERROR(Set(node));
      const std::string& name = FindSetting(declared_, node.key)->name();
      grid_.Unset(name);
      if (sweep_.IsOnLadder(name))
        return node.Error("is set by the ladder of " + entry_.name + "; change it there");
    }
    for (const Node& node : overrides.tune) UELU_RETURN_IF_ERROR(Tune(node));
    for (const auto& [name, node] : grid_.Lists()) {
      if (sweep_.Lists().contains(name) || sweep_.IsOnLadder(name))
        return node.Error("is both tuned and swept; keep one");
      if (statistics::Direction(statistics::TuningMetricOf(plugin_.schema).metric) == 0) {
        return node.Error(
            absl::StrCat("cannot be tuned: \"", plugin_.name,
                         "\" does not say whether more or less of its metric is better"));
      }
    }
    for (const Node& node : entry_.length_shares) UELU_RETURN_IF_ERROR(ReadLengths(node));
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<PlannedExperiment>> Expand() const {
    UELU_ASSIGN_OR_RETURN(
        const std::vector<SweepPoint> points,
        sweep_.Points(Settings::Defaults(declared_), kLargestGrid,
                      absl::StrCat("the sweep of \"", entry_.name, "\""), "experiments"));
    std::vector<PlannedExperiment> experiments;
    std::size_t candidates = 0;
    for (const SweepPoint& point : points) {
      PlannedExperiment& experiment = experiments.emplace_back(ExperimentAt(point));
      UELU_RETURN_IF_ERROR(At(entry_.place, CheckExperimentName(experiment.spec.name)));
      if (!grid_.Lists().empty()) UELU_RETURN_IF_ERROR(AddCandidates(experiment));
      candidates += experiment.candidates.size();
      if (candidates > kMostRuns) return TooManyRuns();
    }
    return experiments;
  }

 private:
  absl::Status Set(const Node& node) {
    for (const Node& earlier : node.replaced) UELU_RETURN_IF_ERROR(Set(earlier));
    UELU_ASSIGN_OR_RETURN(const std::vector<Node> items, ListedValues(declared_, node));
    return sweep_.Set(node, items);
  }

  absl::Status Tune(const Node& node) {
    UELU_ASSIGN_OR_RETURN(const std::vector<Node> items, ListedValues(declared_, node));
    for (const Node& item : items) {
      const Setting* setting = FindSetting(declared_, node.key);
      if (setting != nullptr && IsSettledOnce(*setting) && item.text == "auto")
        return node.Error(
            "cannot be tuned over \"auto\", which stands for one of its other values; list those");
    }
    return grid_.Set(node, items.empty() ? std::vector{node} : items);
  }

  // All the rungs are checked, but only the first `count` become experiments.
  absl::Status ReadLadder(const std::optional<Node>& count) {
    std::vector<Node> rungs = entry_.ladder;
    if (rungs.empty()) return absl::OkStatus();
    Sweep whole(declared_, plugin_.name);
    UELU_RETURN_IF_ERROR(whole.SetLadder(rungs));
    ladder_setting_ = whole.SettingOfLadder();
    if (count) {
      UELU_ASSIGN_OR_RETURN(const Value most, ReadValue(RungsSetting(), *count));
      rungs.resize(std::min<std::size_t>(rungs.size(), most.integer));
    }
    return rungs.back().children.empty() ? absl::OkStatus() : sweep_.SetLadder(rungs);
  }

  absl::Status ReadLengths(const Node& node) {
    if (node.kind != Node::Kind::kList) return node.MustBe("a list of shares, such as [0.5, 0.75]");
    if (node.children.empty()) return absl::OkStatus();
    const Setting* setting = FindSetting(declared_, node.key);
    if (setting == nullptr) return ReadSetting(declared_, plugin_.name, node).status();
    const std::uint32_t type = setting->default_value.type;
    if (type != UELU_TYPE_INTEGER && type != UELU_TYPE_NUMBER)
      return node.Error("is not a number, so it cannot be the length of training");
    if (grid_.Lists().contains(setting->name()))
      return node.Error("is also tuned; keep one, or make this list empty");
    if (!lengths_.setting.empty())
      return node.Error("is a second length, beside " + lengths_.setting + "; make one list empty");
    lengths_.setting = setting->name();
    for (const Node& item : node.children) {
      UELU_ASSIGN_OR_RETURN(const Value share,
                            ReadValue(Setting::Number("", 1, "").AtLeast(0.01).AtMost(100), item));
      lengths_.shares.push_back(share.number);
    }
    return absl::OkStatus();
  }

  // Sets `has_gains`. An experiment that uses no gain is recorded without the gain settings.
  void SettleGains(ExperimentSpec& spec) const {
    if (declared_.size() == plugin_.settings.size()) return;
    spec.has_gains = std::ranges::any_of(GainSettings(), [&](const Setting& gain) {
      return *spec.settings.Find(gain.name()) != gain.default_value ||
             grid_.Lists().contains(gain.name()) || sweep_.Lists().contains(gain.name());
    });
    if (spec.has_gains) return;
    std::erase_if(spec.settings.values,
                  [](const Value& value) { return IsGainSetting(value.name); });
  }

  PlannedExperiment ExperimentAt(const SweepPoint& point) const {
    const std::string label_suffix = LabelSuffix(point.swept);
    ExperimentSpec spec{.name = entry_.name + NameSuffix(point.swept),
                        .label = (entry_.label.empty() ? entry_.name : entry_.label) + label_suffix,
                        .aliases = entry_.aliases,
                        .plugin = plugin_.name,
                        .version = plugin_.version,
                        .schema = plugin_.schema,
                        .design = {.margin = entry_.margin, .sweep_setting = point.plotted},
                        .setup = {.library = listed_.origin.file}};
    for (const Setting& setting : declared_) spec.AddSetting(setting);
    spec.settings = point.settings;
    spec.lengths = lengths_;
    SettleGains(spec);
    if (spec.design.sweep_setting.empty()) spec.design.sweep_setting = ladder_setting_;
    if (!point.swept.empty()) spec.aliases.push_back(entry_.name);
    if (!spec.design.sweep_setting.empty()) {
      // The experiments that differ only along the figure's axis share a figure.
      std::vector<Value> others = point.swept;
      std::erase_if(others, [&](const Value& value) {
        return value.name == point.plotted || sweep_.IsOnLadder(value.name);
      });
      spec.design.sweep = entry_.name + NameSuffix(others);
    }
    return {.spec = spec,
            .declared = declared_,
            .after_title = entry_.label.empty() ? std::optional(label_suffix) : std::nullopt};
  }

  absl::Status AddCandidates(PlannedExperiment& experiment) const {
    ExperimentSpec& spec = experiment.spec;
    UELU_ASSIGN_OR_RETURN(
        const std::vector<SweepPoint> points,
        grid_.Points(spec.settings, kLargestGrid,
                     absl::StrCat("the tuning of \"", entry_.name, "\""), "candidates"));
    ExperimentSpec candidate = spec;
    candidate.design = {};
    candidate.lengths = {};
    for (const SweepPoint& point : points) {
      const std::string name = CandidateName(point.swept);
      UELU_RETURN_IF_ERROR(At(entry_.place, CheckName(name)));
      if (AmongNames(name, spec.candidates))
        return Invalid(entry_.place, " has two candidates that are both named \"", name,
                       "\"; rename a file");
      candidate.name = CandidateDir(spec.name, name);
      candidate.settings = point.settings;
      experiment.candidates.push_back(candidate);
      spec.candidates.push_back(name);
    }
    for (const Value& value : points.front().swept) {
      spec.design.tuned.push_back(value.name);
      GridAxis& axis = spec.grid.axes.emplace_back(grid_.AxisOf(value.name, points.front()));
      axis.beyond = NumbersBeyond(axis.listed, *FindSetting(declared_, value.name));
    }
    if (entry_.tune_listed_only) spec.grid.KeepToTheLists();
    // Each arm has its own values of these, which are part of the arm's identity instead.
    std::ranges::copy(points.front().varying, std::back_inserter(spec.not_identity));
    return absl::OkStatus();
  }

  const ExperimentEntry& entry_;
  const Listed<ExperimentPlugin>& listed_;
  const ExperimentPlugin& plugin_;
  std::vector<Setting> declared_;  // by the plugin, and by the host
  Sweep sweep_;
  Sweep grid_;  // the tuned settings' lists
  std::string ladder_setting_;
  Lengths lengths_;
};

}  // namespace

absl::StatusOr<std::vector<PlannedExperiment>> ExperimentsOf(const ExperimentEntry& entry,
                                                             const Listed<ExperimentPlugin>& listed,
                                                             const EntryOverrides& overrides) {
  Expander expander(entry, listed);
  UELU_RETURN_IF_ERROR(expander.Read(overrides));
  return expander.Expand();
}

}  // namespace uelu::host
