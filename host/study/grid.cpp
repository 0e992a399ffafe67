#include "host/study/grid.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "host/study/setting_text.hpp"
#include "sdk/base/numbers.hpp"
#include "sdk/statistics/lattice.hpp"
#include "sdk/statistics/tuning.hpp"

namespace uelu::host {
namespace {

// The value that many steps beyond `edge`, whose neighbour in the list is `inner`. Integers are
// extended by their ratio if that is an integer, as for 16 and 32, and otherwise by their
// difference. Other numbers are extended on the tuner's own scale.
double StepsPast(double edge, double inner, int steps, bool is_whole) {
  const auto [low, high] = std::minmax(edge, inner);
  if (is_whole && (low <= 0 || std::fmod(high, low) != 0)) return edge + steps * (edge - inner);
  if (is_whole) return edge * std::pow(edge / inner, steps);
  return statistics::Dimension{{low, high}}.ValueAt(edge == low ? -steps : 1 + steps);
}

}  // namespace

std::vector<double> GridAxis::Numbers() const {
  std::set<double> numbers(beyond.begin(), beyond.end());
  for (const Value& value : listed) {
    const double number = statistics::NumberOf(value).value_or(NAN);
    if (!std::isfinite(number) || !numbers.insert(number).second) return {};
  }
  return listed.size() < 2 ? std::vector<double>() : std::vector(numbers.begin(), numbers.end());
}

bool GridAxis::IsPastTheEdge(const Value& value) const {
  const auto [lowest, highest] = std::ranges::minmax(listed, {}, statistics::NumberOf);
  return statistics::NumberOf(value) < statistics::NumberOf(lowest) ||
         statistics::NumberOf(value) > statistics::NumberOf(highest);
}

Value GridAxis::ValueOf(double number) const {
  if (const auto own = std::ranges::find(listed, number, statistics::NumberOf); own != listed.end())
    return *own;
  return listed.front().type == UELU_TYPE_INTEGER ? Value::Integer(setting(), std::llround(number))
                                                  : Value::Number(setting(), number);
}

void Grid::KeepToTheLists() {
  listed_only = true;
  for (GridAxis& axis : axes) axis.beyond = {};
}

std::size_t Grid::CountListed() const {
  std::size_t count = axes.empty() ? 0 : 1;
  for (const GridAxis& axis : axes) count *= axis.listed.size();
  return count;
}

bool Grid::HasTheListsOf(const Grid& other) const {
  // A path's folders may differ between machines.
  const auto have_same_names = [](const GridAxis& a, const GridAxis& b) {
    return NameSuffix(a.listed) == NameSuffix(b.listed);
  };
  return std::ranges::equal(axes, other.axes, have_same_names);
}

bool Grid::Contains(const Settings& candidate) const {
  return !axes.empty() && std::ranges::all_of(axes, [&](const GridAxis& axis) {
    const Value* value = candidate.Find(axis.setting());
    if (value == nullptr || value->type != axis.listed.front().type) return false;
    if (std::ranges::count(axis.listed, *value) > 0) return true;
    const std::vector<double> numbers = axis.Numbers();
    const std::optional<double> number = statistics::NumberOf(*value);
    return !listed_only && value->type != UELU_TYPE_TEXT && !numbers.empty() &&
           number >= numbers.front() && number <= numbers.back();
  });
}

std::vector<double> NumbersBeyond(const std::vector<Value>& listed, const Setting& setting) {
  constexpr double kLargest = 1e15;
  const std::vector<double> numbers = GridAxis{listed}.Numbers();
  const std::uint32_t type = setting.default_value.type;
  if (numbers.empty() || (type != UELU_TYPE_INTEGER && type != UELU_TYPE_NUMBER)) return {};
  const bool is_whole = type == UELU_TYPE_INTEGER;
  std::vector<double> beyond;
  for (const auto& [edge, inner] :
       {std::pair(numbers.front(), numbers[1]), {numbers.back(), numbers.end()[-2]}}) {
    for (int steps = 1; steps <= kMostStepsPastAnEdge; ++steps) {
      const double number = StepsPast(edge, inner, steps, is_whole);
      if (!(number * edge > 0) || !(std::abs(number) < kLargest) || !IsInRange(setting, number) ||
          (is_whole && number != std::floor(number)))
        break;
      beyond.push_back(number);
    }
  }
  return beyond;
}

double Follow(double value, double from, double to) {
  return RoundToDigits(value / from * to, 12);  // 0.0002, and not 0.00019999999999999998
}

}  // namespace uelu::host
