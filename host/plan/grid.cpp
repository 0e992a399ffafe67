#include "host/plan/grid.hpp"

#include <absl/strings/str_cat.h>

#include <filesystem>
#include <set>

#include "host/protocol/setting_value.hpp"
#include "host/study/setting_text.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

Value Abridged(Value value) {
  if (value.type == UELU_TYPE_PATH) value.text = std::filesystem::path(value.text).filename();
  return value;
}

}  // namespace

absl::StatusOr<Axis> ReadAxis(const std::vector<Setting>& declared, const std::string& owner,
                              const Node& node, const std::vector<Node>& items) {
  Axis axis{.swept = !items.empty()};
  std::set<std::string> seen;
  for (const Node& item : axis.swept ? items : std::vector{node}) {
    UELU_ASSIGN_OR_RETURN(const Value value, ReadSetting(declared, owner, item));
    if (!seen.insert(FormatValue(value)).second) {
      return item.Error(
          absl::StrCat("has ", FormatValue(value), " repeated; give each value once"));
    }
    axis.points.push_back({value});
  }
  return axis;
}

absl::StatusOr<std::vector<Combination>> Combine(const std::vector<Axis>& axes, std::size_t limit,
                                                 const std::string& what,
                                                 const std::string& things) {
  std::size_t count = 1;
  for (const Axis& axis : axes) {
    count *= axis.points.size();
    if (count > limit) {
      return absl::InvalidArgumentError(
          absl::StrCat(what, " has more ", things, " than the limit of ", limit));
    }
  }
  std::vector<Combination> combinations(count);
  for (std::size_t i = 0; i < count; ++i) {
    std::size_t rest = i;
    for (const Axis& axis : axes) {
      for (const Value& value : axis.points[rest % axis.points.size()]) {
        combinations[i].settings.Set(value);
        if (axis.swept) combinations[i].swept.push_back(value);
      }
      rest /= axis.points.size();
    }
  }
  return combinations;
}

std::string NameSuffix(const std::vector<Value>& values) {
  std::string suffix;
  for (const Value& value : values)
    absl::StrAppend(&suffix, "_", value.name, "_", FormatValue(Abridged(value)));
  return suffix;
}

std::string LabelSuffix(std::vector<Value> values) {
  for (Value& value : values) value = Abridged(value);
  return values.empty() ? "" : absl::StrCat(" (", FormatValues(values), ")");
}

}  // namespace uelu::host
