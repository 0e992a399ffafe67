// Every combination of some settings' values: for arms, experiments and tuning candidates alike.
#ifndef UELU_HOST_PLAN_SWEEP_HPP_
#define UELU_HOST_PLAN_SWEEP_HPP_

#include <absl/status/statusor.h>

#include <cstddef>
#include <map>
#include <uelu/setting.hpp>
#include <utility>

#include "host/protocol/node.hpp"
#include "host/study/grid.hpp"

namespace uelu::host {

struct SweepPoint {
  Settings settings{};
  std::vector<Value> swept{};          // the values that distinguish it from the other points
  std::vector<std::string> varying{};  // their names, and those of the settings that follow them
  std::string plotted{};               // the setting on a figure's horizontal axis, if any is swept
};

// The items of a list, or none if the node is one value. On the command line, a comma may also
// belong to a path or be a decimal comma, so text that could be read either way is refused.
absl::StatusOr<std::vector<Node>> ListedValues(const std::vector<Setting>& declared,
                                               const Node& node);

class Sweep {
 public:
  // The settings are those that the plugin `owner` declares.
  Sweep(std::vector<Setting> declared, std::string owner)
      : declared_(std::move(declared)), owner_(std::move(owner)) {}

  // Sweeps the setting that the node's key names over `items` or, if there are none, gives it the
  // node's single value. This replaces whatever the setting was given before.
  absl::Status Set(const Node& node, const std::vector<Node>& items);
  // Sweeps several settings together. Each rung is a table with one point's values.
  absl::Status SetLadder(const std::vector<Node>& rungs);
  void Unset(const std::string& setting) { lists_.erase(setting); }

  // By setting, the node that gave each list.
  std::map<std::string, Node> Lists() const;
  bool IsOnLadder(const std::string& setting) const;
  // The first setting that changes on the ladder. Empty if it sets none.
  std::string SettingOfLadder() const;
  // A listed setting's values, and the settings that follow it at that point.
  GridAxis AxisOf(const std::string& setting, const SweepPoint& point) const;

  // Every combination of the swept values, each laid over `base`. The setting that is declared
  // first varies fastest, so that a point's name does not depend on the order in which the lists
  // were given. If there are more than `limit` points, the error says that `what` has too many
  // `things`.
  absl::StatusOr<std::vector<SweepPoint>> Points(Settings base, std::size_t limit,
                                                 const std::string& what,
                                                 const std::string& things) const;

 private:
  using Axis = std::vector<std::vector<Value>>;  // at each of its points, the values that it sets

  void AnchorFollowers(const Node& list, const Value& first);
  void MoveFollowers(const Settings& base, SweepPoint& point) const;
  std::string PlottedSetting(const std::vector<Value>& swept) const;

  std::vector<Setting> declared_;
  std::string owner_;
  Settings singles_;  // the last single value of each setting, which a list leaves in place
  std::map<std::string, std::filesystem::path> sources_;  // the file that gave each of those
  std::map<std::string, std::pair<Node, Axis>> lists_;
  Axis ladder_;
};

}  // namespace uelu::host

#endif  // UELU_HOST_PLAN_SWEEP_HPP_
