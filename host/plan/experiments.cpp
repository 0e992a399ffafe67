#include "host/plan/experiments.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "host/plan/grid.hpp"
#include "host/protocol/setting_value.hpp"
#include "host/study/layout.hpp"
#include "host/study/names.hpp"
#include "host/study/setting_text.hpp"
#include "sdk/base/status.hpp"
#include "sdk/statistics/primary_metric.hpp"
#include "sdk/statistics/tuning.hpp"

namespace uelu::host {
namespace {

constexpr std::size_t kLargestGrid = 1000;
constexpr const char* kRate = "lr";
constexpr const char* kFinalRate = "min_lr";

bool Sets(const std::vector<Value>& values, std::string_view name) {
  return std::ranges::count(values, name, &Value::name) > 0;
}

bool IsNumeric(const Value& value) {
  return value.type == UELU_TYPE_INTEGER || value.type == UELU_TYPE_NUMBER;
}

// The values of a list. A comma in typed text may instead belong to a path, or to one number.
absl::StatusOr<std::vector<Node>> ListedValues(const std::vector<Setting>& declared,
                                               const Node& node) {
  std::vector<Node> items = ItemsOf(node);
  const Setting* setting = FindSetting(declared, node.key);
  if (node.kind == Node::Kind::kList && items.empty())
    return node.Error("is an empty list; give at least one value");
  if (node.kind != Node::Kind::kTyped || setting == nullptr || items.empty()) return items;

  const std::uint32_t type = setting->default_value.type;
  if (type == UELU_TYPE_TEXT || type == UELU_TYPE_PATH) {
    const auto is_choice = [&](const Node& item) {
      return AmongNames(item.text, setting->choices);
    };
    return std::ranges::all_of(items, is_choice) ? items : std::vector<Node>();
  }
  const auto is_digit_or_comma = [](char c) { return absl::ascii_isdigit(c) || c == ','; };
  const auto has_leading_zero = [](const Node& item) {
    return item.text.size() > 1 && item.text[0] == '0';
  };
  if (std::ranges::all_of(node.text, is_digit_or_comma) &&
      (std::ranges::any_of(items, has_leading_zero) ||
       (type == UELU_TYPE_NUMBER && items.size() == 2))) {
    return node.Error(absl::StrCat(
        "is \"", node.text,
        "\", which could be one number or a list; write a decimal point, and no commas, or else [",
        node.text, "]"));
  }
  return items;
}

// Keeps the schedule's shape: the final rate stays the share of the rate that it is in `base`.
void FollowRate(const Settings& base, Combination& combination) {
  const Value* rate = base.Find(kRate);
  const Value* final_rate = base.Find(kFinalRate);
  if (!Sets(combination.swept, kRate) || Sets(combination.swept, kFinalRate) ||
      final_rate == nullptr || rate->type != UELU_TYPE_NUMBER ||
      final_rate->type != UELU_TYPE_NUMBER || rate->number == 0) {
    return;
  }
  const double exact = final_rate->number / rate->number * combination.settings.Number(kRate);
  double tidy = 0;  // 0.0002, and not 0.00019999999999999998
  if (absl::SimpleAtod(absl::StrFormat("%.12g", exact), &tidy))
    combination.settings.Set(Value::Number(kFinalRate, tidy));
}

class Expander {
 public:
  Expander(const ExperimentEntry& entry, const Listed<ExperimentPlugin>& listed)
      : entry_(entry),
        listed_(listed),
        plugin_(listed.plugin),
        base_(Settings::Defaults(plugin_.settings)) {}

  absl::Status Read(const EntryOverrides& overrides) {
    for (const Node& node : entry_.settings) UELU_RETURN_IF_ERROR(Set(node));
    UELU_RETURN_IF_ERROR(ReadLadder());
    for (const Node& node : entry_.tune) UELU_RETURN_IF_ERROR(Tune(node));
    for (const Node& node : overrides.settings) {
      UELU_RETURN_IF_ERROR(Set(node));
      const std::string& name = FindSetting(plugin_.settings, node.key)->name();
      tuned_.erase(name);
      if (IsOnLadder(name))
        return node.Error("is set by the ladder of " + entry_.name + "; change it there");
      const std::string text = swept_.contains(name) ? node.text : FormatValue(*base_.Find(name));
      Remember("--set", name, text);
    }
    for (const Node& node : overrides.tune) {
      UELU_RETURN_IF_ERROR(Tune(node));
      Remember("--tune", node.key, node.text);
    }
    for (const auto& [name, given] : tuned_) {
      if (swept_.contains(name) || IsOnLadder(name))
        return given.node.Error("is both tuned and swept; keep one");
      if (statistics::Direction(statistics::TuningMetricOf(plugin_.schema).metric) == 0) {
        return given.node.Error(
            absl::StrCat("cannot be tuned: \"", plugin_.name,
                         "\" does not say whether more or less of its metric is better"));
      }
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<PlannedExperiment>> Expand() const {
    std::vector<Axis> axes = InDeclaredOrder(swept_);
    if (ladder_.swept) axes.push_back(ladder_);
    UELU_ASSIGN_OR_RETURN(
        std::vector<Combination> combinations,
        Combine(axes, kLargestGrid, absl::StrCat("the sweep of \"", entry_.name, "\""),
                "experiments"));
    std::vector<PlannedExperiment> experiments;
    std::size_t candidates = 0;
    for (Combination& combination : combinations) {
      FollowRate(base_, combination);
      PlannedExperiment& experiment = experiments.emplace_back(ExperimentAt(combination));
      UELU_RETURN_IF_ERROR(At(entry_.place, CheckExperimentName(experiment.spec.name)));
      if (!tuned_.empty()) UELU_RETURN_IF_ERROR(AddCandidates(experiment));
      candidates += experiment.candidates.size();
      if (candidates > kMostRuns) return TooManyRuns();
    }
    return experiments;
  }

 private:
  struct Given {
    Node node;
    Axis axis;
  };

  absl::StatusOr<Axis> AxisOf(const Node& node) const {
    UELU_ASSIGN_OR_RETURN(const std::vector<Node> items, ListedValues(plugin_.settings, node));
    return ReadAxis(plugin_.settings, plugin_.name, node, items);
  }

  absl::Status Set(const Node& node) {
    for (const Node& earlier : node.replaced) UELU_RETURN_IF_ERROR(Set(earlier));
    UELU_ASSIGN_OR_RETURN(const Axis axis, AxisOf(node));
    const Value& value = axis.points[0][0];
    if (axis.swept) {
      swept_.insert_or_assign(value.name, Given{node, axis});
    } else {
      swept_.erase(value.name);
      base_.Set(value);
      sources_[value.name] = node.file;
    }
    if (swept_.contains(kRate))
      AnchorRate(swept_.at(kRate).node, swept_.at(kRate).axis.points[0][0]);
    return absl::OkStatus();
  }

  // A final rate that is given beside a list of rates, and no single one, is the first rate's.
  void AnchorRate(const Node& list, const Value& first) {
    const auto final_rate = sources_.find(kFinalRate);
    const auto rate = sources_.find(kRate);
    if (final_rate != sources_.end() && final_rate->second == list.file &&
        (rate == sources_.end() || rate->second != list.file)) {
      base_.Set(first);
    }
  }

  absl::Status Tune(const Node& node) {
    UELU_ASSIGN_OR_RETURN(Axis axis, AxisOf(node));
    axis.swept = true;
    tuned_.insert_or_assign(axis.points[0][0].name, Given{node, axis});
    return absl::OkStatus();
  }

  absl::Status ReadLadder() {
    std::set<std::string> seen;
    for (const Node& rung : entry_.ladder) {
      ladder_.swept = true;
      std::vector<Value>& values = ladder_.points.emplace_back();
      for (const Node& node : rung.children) {
        UELU_ASSIGN_OR_RETURN(const Value value, ReadSetting(plugin_.settings, plugin_.name, node));
        if (swept_.contains(value.name)) return node.Error("is also swept by a list; keep one");
        if (value.name == kRate && &rung == entry_.ladder.data()) AnchorRate(node, value);
        values.push_back(value);
      }
      if (!seen.insert(NameSuffix(values)).second)
        return rung.Error("has a rung repeated; give each once");
    }
    return absl::OkStatus();
  }

  bool IsOnLadder(const std::string& name) const {
    return std::ranges::any_of(ladder_.points, [&](const auto& rung) { return Sets(rung, name); });
  }

  void Remember(const char* option, const std::string& name, const std::string& text) {
    arguments_.insert(arguments_.end(), {option, absl::StrCat(entry_.name, ".", name, "=", text)});
  }

  // So that a name does not depend on how it was asked for.
  std::vector<Axis> InDeclaredOrder(const std::map<std::string, Given>& by_name) const {
    std::vector<Axis> axes;
    for (const Setting& setting : plugin_.settings) {
      if (by_name.contains(setting.name())) axes.push_back(by_name.at(setting.name()).axis);
    }
    return axes;
  }

  // A figure's horizontal axis: the first setting that changes on the ladder, or else the last
  // number that is swept, or else the last setting.
  std::string PlottedSetting(const std::vector<Value>& swept) const {
    if (ladder_.swept) {
      for (const Value& value : ladder_.points.front()) {
        if (std::ranges::count(ladder_.points.back(), value) == 0) return value.name;
      }
      return ladder_.points.front().front().name;
    }
    const auto number = std::ranges::find_if(swept.rbegin(), swept.rend(), IsNumeric);
    return number == swept.rend() ? swept.back().name : number->name;
  }

  PlannedExperiment ExperimentAt(const Combination& combination) const {
    ExperimentSpec spec{.name = entry_.name + NameSuffix(combination.swept),
                        .label = (entry_.label.empty() ? entry_.name : entry_.label) +
                                 LabelSuffix(combination.swept),
                        .aliases = entry_.aliases,
                        .plugin = plugin_.name,
                        .version = plugin_.version,
                        .settings = base_,
                        .schema = plugin_.schema,
                        .design = {.margin = entry_.margin}};
    for (const Value& value : combination.settings.values) spec.settings.Set(value);
    for (const Setting& setting : plugin_.settings) {
      if ((setting.flags & UELU_SETTING_NOT_IDENTITY) != 0)
        spec.not_identity.push_back(setting.name());
      if (!setting.choices.empty()) spec.with_choices.push_back(setting.name());
    }
    if (!combination.swept.empty()) {
      spec.aliases.push_back(entry_.name);
      spec.design.sweep_setting = PlottedSetting(combination.swept);
      std::vector<Value> others = combination.swept;
      std::erase_if(others, [&](const Value& value) {
        return value.name == spec.design.sweep_setting || IsOnLadder(value.name);
      });
      spec.design.sweep = entry_.name + NameSuffix(others);
    }
    return {.spec = spec,
            .library = listed_.origin.file,
            .declared = plugin_.settings,
            .can_evaluate = plugin_.can_evaluate,
            .arguments = arguments_,
            .after_title = entry_.label_follows_data ? std::optional(LabelSuffix(combination.swept))
                                                     : std::nullopt};
  }

  absl::Status AddCandidates(PlannedExperiment& experiment) const {
    UELU_ASSIGN_OR_RETURN(
        std::vector<Combination> combinations,
        Combine(InDeclaredOrder(tuned_), kLargestGrid,
                absl::StrCat("the tuning of \"", entry_.name, "\""), "candidates"));
    ExperimentSpec& spec = experiment.spec;
    for (Combination& combination : combinations) {
      FollowRate(spec.settings, combination);
      const std::string name = NameSuffix(combination.swept).substr(1);
      UELU_RETURN_IF_ERROR(At(entry_.place, CheckName(name)));
      if (AmongNames(name, spec.candidates))
        return absl::InvalidArgumentError(absl::StrCat(
            entry_.place, " has two candidates that are both named \"", name, "\"; rename a file"));
      PlannedExperiment candidate{.spec = spec,
                                  .library = experiment.library,
                                  .declared = experiment.declared,
                                  .is_candidate = true};
      candidate.spec.name = CandidateDir(spec.name, name);
      candidate.spec.design = {};
      candidate.spec.candidates.clear();
      for (const Value& value : combination.settings.values) candidate.spec.settings.Set(value);
      experiment.candidates.push_back(std::move(candidate));
      spec.candidates.push_back(name);
    }
    for (const Value& value : combinations.front().swept) spec.design.tuned.push_back(value.name);
    // Each arm has its own values of these, which are part of the arm's identity instead.
    for (const Value& value : combinations.front().settings.values)
      spec.not_identity.push_back(value.name);
    return absl::OkStatus();
  }

  const ExperimentEntry& entry_;
  const Listed<ExperimentPlugin>& listed_;
  const ExperimentPlugin& plugin_;
  Settings base_;  // what the experiment would have with no sweep
  std::map<std::string, std::filesystem::path> sources_;  // the file that gave each of those
  std::map<std::string, Given> swept_;
  std::map<std::string, Given> tuned_;
  Axis ladder_;
  std::vector<std::string> arguments_;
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
