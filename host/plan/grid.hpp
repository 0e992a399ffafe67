// Lists of values for settings, and every combination of them: for sweeps and for tuning.
#ifndef UELU_HOST_PLAN_GRID_HPP_
#define UELU_HOST_PLAN_GRID_HPP_

#include <absl/status/statusor.h>

#include <cstddef>
#include <string>
#include <uelu/setting.hpp>
#include <vector>

#include "host/protocol/node.hpp"

namespace uelu::host {

// The values that one setting takes or, for a ladder, that several take together.
struct Axis {
  std::vector<std::vector<Value>> points{};
  bool swept = false;  // it was given as a list, even if of one value
};

// The values of `items`, or else the one of `node`, for the setting of `owner` that its key names.
absl::StatusOr<Axis> ReadAxis(const std::vector<Setting>& declared, const std::string& owner,
                              const Node& node, const std::vector<Node>& items);

// One point of each axis.
struct Combination {
  Settings settings{};
  std::vector<Value> swept{};  // those of them that tell it from the others
};

// The first axis changes fastest. InvalidArgument if `what` would have more than `limit` `things`.
absl::StatusOr<std::vector<Combination>> Combine(const std::vector<Axis>& axes, std::size_t limit,
                                                 const std::string& what,
                                                 const std::string& things);

// What a name gains from swept values: "_beta_2_scope_layer". Of a path, it has the file's name.
std::string NameSuffix(const std::vector<Value>& values);
// The same for a label: " (beta = 2, scope = layer)". Both are empty for no values.
std::string LabelSuffix(std::vector<Value> values);

}  // namespace uelu::host

#endif  // UELU_HOST_PLAN_GRID_HPP_
