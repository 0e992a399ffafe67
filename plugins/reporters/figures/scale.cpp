#include "plugins/reporters/figures/scale.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "plugins/reporters/analysis/wording.hpp"
#include "plugins/reporters/output/text.hpp"

namespace uelu::reporters {
namespace {

constexpr double kPadding = 0.04;

std::pair<double, double> Extent(const Axis& axis, std::span<const double> values) {
  double low = std::numeric_limits<double>::infinity();
  double high = -low;
  std::vector<double> marks = axis.rules;
  if (axis.origin)
    marks.insert(marks.end(), {*axis.origin - axis.margin, *axis.origin + axis.margin});
  for (const std::span<const double> some :
       {values, std::span(axis.covers), std::span<const double>(marks)}) {
    for (const double value : some) {
      if (!Drawable(value)) continue;
      low = std::min(low, value);
      high = std::max(high, value);
    }
  }
  if (low > high) return {0, 1};
  if (high - low > std::max(1e-7 * std::abs(high), 1e-30)) return {low, high};
  const double room = std::max(axis.integers ? 0.75 : 1e-3, std::abs(high) * 0.05);
  return {low - room, high + room};
}

double RoundStep(double rough) {
  const double decade = std::pow(10, std::floor(std::log10(rough)));
  const double digit = rough / decade;
  return decade * (digit < 1.3 ? 1 : digit < 2.7 ? 2 : digit < 6.5 ? 5 : 10);
}

std::string TickText(double value, double step) {
  const int decimals = std::max(0, -static_cast<int>(std::floor(std::log10(step) + 1e-9)));
  if (decimals > 7 || step >= 1e6) return ShortNumber(value);
  return MetricText(value, {.name = "", .decimals = decimals});
}

void AddEvenTicks(double intervals, bool integers, Scale& scale) {
  const double step =
      std::max(RoundStep((scale.to - scale.from) / intervals), integers ? 1.0 : 0.0);
  const auto last = static_cast<std::int64_t>(std::floor(scale.to / step + 1e-9));
  for (auto i = static_cast<std::int64_t>(std::ceil(scale.from / step - 1e-9)); i <= last; ++i) {
    const double value = static_cast<double>(i) * step;
    scale.ticks.emplace_back(value, TickText(value, step));
  }
}

void AddLogTicks(double intervals, Scale& scale) {
  const double decades = std::log10(scale.to / scale.from);
  const int stride = static_cast<int>(std::ceil(decades / (intervals + 1)));
  for (auto power = static_cast<int>(std::floor(std::log10(scale.from)));
       power <= std::log10(scale.to); power += stride) {
    for (const double digit : {1, 2, 5}) {
      const double value = digit * std::pow(10, power);
      if (value < scale.from || value > scale.to || (digit > 1 && decades > 3)) continue;
      scale.ticks.emplace_back(value, ShortNumber(value));
    }
  }
}

Scale Categories(const std::vector<std::string>& names) {
  constexpr std::size_t kLongestName = 30;
  Scale scale{.from = static_cast<double>(names.size()) - 0.4, .to = -0.6};
  for (const std::string& name : ShortenApart(names, kLongestName)) {
    scale.ticks.emplace_back(scale.ticks.size(), name);
  }
  return scale;
}

}  // namespace

bool Drawable(double value) { return std::abs(value) < 1e100; }

Scale ChooseScale(const Axis& axis, std::span<const double> values, double intervals) {
  if (!axis.names.empty()) return Categories(axis.names);
  const auto [low, high] = axis.range.value_or(Extent(axis, values));
  const double padding = axis.range ? 0 : kPadding;
  if (axis.log && low > 1e-100 && (high > 5 * low || !axis.ticks.empty())) {
    const double room = std::pow(high / low, padding);
    Scale scale{.from = low / room, .to = high * room, .log = true, .ticks = axis.ticks};
    if (scale.ticks.empty()) AddLogTicks(intervals, scale);
    return scale;
  }
  Scale scale{.from = low - padding * (high - low),
              .to = high + padding * (high - low),
              .ticks = axis.ticks};
  if (scale.ticks.empty()) AddEvenTicks(intervals, axis.integers, scale);
  return scale;
}

}  // namespace uelu::reporters
