#include "host/cli/meter.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

#include "host/cli/console.hpp"

namespace uelu::host {
namespace {

constexpr double kLongestLineGap = 60;
// Long enough that the speed allows for the evaluations between the steps.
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

std::optional<double> Meter::Task::Speed() const {
  if (latest.done <= from.done || latest_time <= from.time) return std::nullopt;
  return (latest.done - from.done) / (latest_time - from.time);
}

std::optional<double> Meter::Task::SecondsLeft() const {
  if (!Speed() || latest.total < latest.done) return std::nullopt;
  return (latest.total - latest.done) / *Speed();
}

void Meter::Update(const Progress& progress, double now) {
  const auto [entry, is_new] = tasks_.try_emplace(progress.task);
  Task& task = entry->second;
  const Mark mark{progress.done, now};
  if (is_new || progress.done < task.latest.done) task = {progress, now, progress.done, mark, mark};
  const std::int64_t since = mark.done - task.next_from.done;
  const bool has_doubled = since >= task.next_from.done - task.first_done;
  if (since > 0 && (has_doubled || now - task.next_from.time >= kLongestMarkGap)) {
    task.from = std::exchange(task.next_from, mark);
  }
  task.latest = progress;
  task.latest_time = now;
  current_ = progress.task;
  if (!std::isnan(progress.loss)) training_ = progress.task;
}

std::string Meter::Describe() const {
  if (!current_) return "";
  const Task& task = tasks_.at(*current_);
  std::string text = current_->empty() ? "" : *current_ + " ";
  text += task.latest.unit == "byte" ? DescribeBytes(task.latest, task.Speed())
                                     : DescribeUnits(task.latest, task.Speed());
  if (const std::optional<double> left = task.SecondsLeft()) {
    absl::StrAppend(&text, ", ", FormatDuration(*left), " left");
  }
  return text;
}

std::optional<double> Meter::SecondsLeft() const {
  if (!current_) return std::nullopt;
  return tasks_.at(training_.value_or(*current_)).SecondsLeft();
}

bool Meter::LineIsDue(double now) {
  if (!current_ || !tasks_.at(*current_).Speed()) return false;
  if (last_line_ && now - *last_line_ < line_gap_) return false;
  last_line_ = now;
  line_gap_ = std::min(4 * line_gap_, kLongestLineGap);
  return true;
}

}  // namespace uelu::host
