#include "host/plan/sweep.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <set>

#include "host/protocol/setting_value.hpp"
#include "host/study/grid.hpp"
#include "host/study/names.hpp"
#include "host/study/setting_text.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

bool Sets(const std::vector<Value>& values, std::string_view name) {
  return std::ranges::count(values, name, &Value::name) > 0;
}

// The name of the setting that it follows; empty if there is none.
std::string LeaderOf(const Setting& setting) {
  return (setting.flags & UELU_SETTING_FOLLOWS) != 0 ? setting.choices.at(0) : "";
}

}  // namespace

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

absl::Status Sweep::Set(const Node& node, const std::vector<Node>& items) {
  Axis axis;
  std::set<std::string> seen;
  for (const Node& item : items.empty() ? std::vector{node} : items) {
    UELU_ASSIGN_OR_RETURN(const Value value, ReadSetting(declared_, owner_, item));
    if (!seen.insert(FormatValue(value)).second)
      return item.Error(
          absl::StrCat("has ", FormatValue(value), " repeated; give each value once"));
    axis.push_back({value});
  }
  const Value first = axis[0][0];
  lists_.erase(first.name);
  if (items.empty()) {
    singles_.Set(first);
    sources_[first.name] = node.file;
  } else {
    lists_.emplace(first.name, std::pair(node, std::move(axis)));
  }
  for (const auto& [name, list] : lists_) AnchorFollowers(list.first, list.second[0][0]);
  return absl::OkStatus();
}

absl::Status Sweep::SetLadder(const std::vector<Node>& rungs) {
  std::set<std::string> seen;
  for (const Node& rung : rungs) {
    std::vector<Value>& values = ladder_.emplace_back();
    for (const Node& node : rung.children) {
      UELU_ASSIGN_OR_RETURN(values.emplace_back(), ReadSetting(declared_, owner_, node));
      if (lists_.contains(values.back().name))
        return node.Error("is also swept by a list; keep one");
      if (ladder_.size() == 1) AnchorFollowers(node, values.back());
    }
    if (!seen.insert(NameSuffix(values)).second)
      return rung.Error("has a rung repeated; give each once");
  }
  return absl::OkStatus();
}

// A follower's ratio is measured against its leader's single value. If one file gives the follower
// a value and the leader only a list, that value is meant to go with the list's first item. So that
// item becomes the leader's single value.
void Sweep::AnchorFollowers(const Node& list, const Value& first) {
  const auto is_in_that_file = [&](const std::string& setting) {
    return sources_.contains(setting) && sources_.at(setting) == list.file;
  };
  for (const Setting& setting : declared_) {
    if (LeaderOf(setting) == first.name && is_in_that_file(setting.name()) &&
        !is_in_that_file(first.name))
      singles_.Set(first);
  }
}

void Sweep::MoveFollowers(const Settings& base, SweepPoint& point) const {
  for (const Setting& setting : declared_) {
    const std::string leader = LeaderOf(setting);
    if (leader.empty() || !Sets(point.swept, leader) || Sets(point.swept, setting.name()) ||
        base.Number(leader) == 0)
      continue;
    point.settings.Set(Value::Number(
        setting.name(),
        Follow(base.Number(setting.name()), base.Number(leader), point.settings.Number(leader))));
    point.varying.push_back(setting.name());
  }
}

std::map<std::string, Node> Sweep::Lists() const {
  std::map<std::string, Node> nodes;
  for (const auto& [name, list] : lists_) nodes.emplace(name, list.first);
  return nodes;
}

bool Sweep::IsOnLadder(const std::string& setting) const {
  return std::ranges::any_of(ladder_, [&](const auto& rung) { return Sets(rung, setting); });
}

std::string Sweep::SettingOfLadder() const {
  if (ladder_.empty() || ladder_.back().empty()) return "";
  for (const Value& value : ladder_.front()) {
    if (std::ranges::count(ladder_.back(), value) == 0) return value.name;
  }
  return ladder_.back().front().name;
}

GridAxis Sweep::AxisOf(const std::string& setting, const SweepPoint& point) const {
  GridAxis axis;
  for (const std::vector<Value>& values : lists_.at(setting).second)
    axis.listed.push_back(values[0]);
  for (const Setting& other : declared_) {
    if (LeaderOf(other) == setting && !Sets(point.swept, other.name()) &&
        std::ranges::count(point.varying, other.name()) > 0)
      axis.followers.push_back(other.name());
  }
  return axis;
}

// The ladder's setting, or else the last number that is swept, or else the last setting.
std::string Sweep::PlottedSetting(const std::vector<Value>& swept) const {
  if (!ladder_.empty()) return SettingOfLadder();
  const auto number = std::find_if(swept.rbegin(), swept.rend(), [](const Value& value) {
    return value.type == UELU_TYPE_INTEGER || value.type == UELU_TYPE_NUMBER;
  });
  return number == swept.rend() ? swept.back().name : number->name;
}

absl::StatusOr<std::vector<SweepPoint>> Sweep::Points(Settings base, std::size_t limit,
                                                      const std::string& what,
                                                      const std::string& things) const {
  for (const Value& value : singles_.values) base.Set(value);
  std::vector<const Axis*> axes;
  for (const Setting& setting : declared_) {
    if (lists_.contains(setting.name())) axes.push_back(&lists_.at(setting.name()).second);
  }
  if (!ladder_.empty()) axes.push_back(&ladder_);
  std::size_t count = 1;
  for (const Axis* axis : axes) {
    count *= axis->size();
    if (count > limit) return Invalid(what, " has more ", things, " than the limit of ", limit);
  }
  std::vector<SweepPoint> points(count, SweepPoint{base});
  for (std::size_t i = 0; i < count && !axes.empty(); ++i) {
    SweepPoint& point = points[i];
    std::size_t rest = i;
    for (const Axis* axis : axes) {
      for (const Value& value : (*axis)[rest % axis->size()]) {
        point.settings.Set(value);
        point.swept.push_back(value);
        point.varying.push_back(value.name);
      }
      rest /= axis->size();
    }
    MoveFollowers(base, point);
    point.plotted = PlottedSetting(point.swept);
  }
  return points;
}

}  // namespace uelu::host
