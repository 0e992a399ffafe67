#include "host/terminal/meter.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "host/terminal/console.hpp"

namespace uelu::host {
namespace {

constexpr double kLongestLineGap = 60;
// The speed is measured over this long, so that it includes the evaluations between the steps.
constexpr double kLongestMarkGap = 600;
constexpr double kMegabyte = 1e6;

std::string Bar(const Progress& progress) {
  constexpr int kWidth = 20;
  const double share = std::clamp(static_cast<double>(progress.done) / progress.total, 0.0, 1.0);
  const int full = static_cast<int>(share * kWidth);
  return absl::StrCat("[", std::string(full, '#'), std::string(kWidth - full, '.'), "]");
}

std::string DescribeBytes(const Progress& progress, std::optional<double> speed) {
  std::string text = progress.total > 0
                         ? absl::StrFormat("%s %.1f/%.1f MB", Bar(progress),
                                           progress.done / kMegabyte, progress.total / kMegabyte)
                         : absl::StrFormat("%.1f MB", progress.done / kMegabyte);
  if (speed) absl::StrAppendFormat(&text, ", %.1f MB/s", *speed / kMegabyte);
  return text;
}

std::string DescribeUnits(const Progress& progress, std::optional<double> speed) {
  std::string text = absl::StrCat(progress.unit, " ", progress.done);
  if (progress.total > 0) absl::StrAppend(&text, "/", progress.total);
  if (!std::isnan(progress.loss)) absl::StrAppendFormat(&text, ", loss %.4f", progress.loss);
  if (speed)
    absl::StrAppendFormat(&text, ", %.*f %s/s", *speed < 10 ? 2 : 0, *speed, progress.unit);
  return text;
}

}  // namespace

double Now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::optional<double> Meter::Rate::Speed() const {
  if (latest.done <= from.done || latest_time <= from.time) return std::nullopt;
  return (latest.done - from.done) / (latest_time - from.time);
}

std::optional<double> Meter::Rate::SecondsLeft() const {
  if (!Speed() || latest.total < latest.done) return std::nullopt;
  return (latest.total - latest.done) / *Speed();
}

void Meter::Update(const Progress& progress, double now) {
  const auto [entry, is_new] = rates_.try_emplace(progress.task);
  Rate& rate = entry->second;
  const Mark mark{progress.done, now};
  if (is_new || progress.done < rate.latest.done) rate = {progress, now, progress.done, mark, mark};
  const std::int64_t since = mark.done - rate.next_from.done;
  const bool has_doubled = since >= rate.next_from.done - rate.first_done;
  if (since > 0 && (has_doubled || now - rate.next_from.time >= kLongestMarkGap)) {
    rate.from = std::exchange(rate.next_from, mark);
  }
  rate.latest = progress;
  rate.latest_time = now;
  current_ = progress.task;
  if (!std::isnan(progress.loss)) training_ = progress.task;
}

std::string Meter::Describe() const {
  if (!current_) return "";
  const Rate& rate = rates_.at(*current_);
  std::string text = current_->empty() ? "" : *current_ + " ";
  text += rate.latest.unit == "byte" ? DescribeBytes(rate.latest, rate.Speed())
                                     : DescribeUnits(rate.latest, rate.Speed());
  if (const std::optional<double> left = rate.SecondsLeft()) {
    absl::StrAppend(&text, ", ", FormatDuration(*left), " left");
  }
  return text;
}

std::optional<double> Meter::SecondsLeft() const {
  if (!current_) return std::nullopt;
  return rates_.at(training_.value_or(*current_)).SecondsLeft();
}

std::map<std::string, std::int64_t> Meter::Reached() const {
  std::map<std::string, std::int64_t> reached;
  for (const auto& [task, rate] : rates_) reached[task] = rate.latest.done;
  return reached;
}

bool Meter::LineIsDue(double now) {
  if (!current_) return false;
  // A line in a log cannot be corrected later, so the first waits until the slow first step no
  // longer weighs on the speed.
  const Rate& rate = rates_.at(*current_);
  if (!rate.Speed() || rate.from.done == rate.first_done) return false;
  if (last_line_ && now - *last_line_ < line_gap_) return false;
  last_line_ = now;
  line_gap_ = std::min(4 * line_gap_, kLongestLineGap);
  return true;
}

}  // namespace uelu::host
