#include "plugins/reporters/figures/setting_axis.hpp"

#include <absl/strings/str_format.h>

#include <cmath>

#include "plugins/reporters/analysis/wording.hpp"
#include "plugins/reporters/figures/figures.hpp"
#include "plugins/reporters/output/text.hpp"

namespace uelu::reporters {
namespace {

std::string Abbreviated(double number) {
  if (number >= 1e4) return CountText(number);
  return number > 0 && number < 100 ? absl::StrFormat("%.3g", number) : ShortNumber(number);
}

}  // namespace

SettingAxis::SettingAxis(const std::string& label, const std::vector<Value>& values)
    : axis_{.label = OneLine(label)} {
  constexpr std::size_t kMostTicks = 7;
  std::map<double, std::string> ticks;
  for (const Value& value : values) {
    const std::optional<double> number = statistics::NumberOf(value);
    const double x =
        positions_
            .emplace(ValueText(value), number.value_or(static_cast<double>(positions_.size())))
            .first->second;
    ticks[x] = number ? Abbreviated(*number) : OneLine(ValueText(value));
  }
  if (ticks.empty()) return;
  low_ = ticks.begin()->first;
  high_ = ticks.rbegin()->first;
  axis_.log = low_ > 0 && high_ >= 3 * low_;
  if (ticks.size() > kMostTicks && statistics::NumberOf(values.front())) return;
  std::vector<std::string> texts;
  for (const auto& [x, text] : ticks) texts.push_back(text);
  texts = ShortenApart(texts, 12);
  for (const auto& [x, text] : ticks) axis_.ticks.emplace_back(x, texts[axis_.ticks.size()]);
}

double SettingAxis::PositionOf(const Value& value, double shift) const {
  const double x = positions_.at(ValueText(value));
  return axis_.log ? x * std::pow(high_ / low_, shift) : x + shift * (high_ - low_);
}

Note WarningMark(const Point& point, const ArmReport& arm) {
  return {point.x, point.y, "     !", ArmStyle(arm.colour).colour};
}

}  // namespace uelu::reporters
