#include "plugins/experiments/script/step_timer.hpp"

#include <algorithm>
#include <cstddef>

namespace uelu::script {
namespace {

using Arrival = StepTimer::Arrival;

// A buffer delays lines and then passes them on together, and only the last of those is on time.
// So this cuts the lines into short windows of time, and keeps the last line of each.
std::vector<Arrival> LastOfEachWindow(const std::vector<Arrival>& arrivals) {
  constexpr double kShortestWindow = 0.02;  // seconds, well above the delay of a pipe
  constexpr double kMostWindows = 64;
  const double width = std::max(
      kShortestWindow, (arrivals.back().seconds - arrivals.front().seconds) / kMostWindows);
  std::vector<Arrival> kept;
  double window_end = 0;
  for (const Arrival& arrival : arrivals) {
    if (kept.empty() || arrival.seconds >= window_end) {
      kept.emplace_back();
      window_end = arrival.seconds + width;
    }
    kept.back() = arrival;
  }
  return kept;
}

}  // namespace

void StepTimer::Note(const std::string& counter, Arrival arrival) {
  std::vector<Arrival>& arrivals = arrivals_[counter];
  if (arrivals.empty() || arrival.count > arrivals.back().count) arrivals.push_back(arrival);
}

std::optional<double> StepTimer::SecondsPerStep() const {
  if (arrivals_.empty()) return std::nullopt;
  const auto lines = [](const auto& counter) { return counter.second.size(); };
  const std::vector<Arrival> kept =
      LastOfEachWindow(std::ranges::max_element(arrivals_, {}, lines)->second);
  // The first interval may include compiling and warming up, so one interval is not enough.
  if (kept.size() < 3) return std::nullopt;
  std::vector<double> rates;
  for (std::size_t i = 1; i < kept.size(); ++i) {
    rates.push_back((kept[i].seconds - kept[i - 1].seconds) / (kept[i].count - kept[i - 1].count));
  }
  std::ranges::sort(rates);
  const double rate = rates[(rates.size() - 1) / 4];

  // A script may train in silence and then print many rows, which would time only its printing.
  // The steps would then account for little of the whole attempt, or of the time after warming up.
  constexpr double kLeastShareOfAttempt = 0.05;
  constexpr double kLeastShareOnceWarm = 0.25;
  const Arrival& last = kept.back();
  if (rate * (last.count - kept[0].count) < kLeastShareOfAttempt * last.seconds ||
      rate * (last.count - kept[1].count) < kLeastShareOnceWarm * (last.seconds - kept[1].seconds))
    return std::nullopt;
  return rate;
}

}  // namespace uelu::script
