#include "host/executor/estimate.hpp"

#include <algorithm>

namespace uelu::host {

void Estimate::AddFinished(const std::string& experiment, double seconds) {
  for (Tally* tally : {&experiments_[experiment], &all_}) {
    ++tally->finished;
    tally->finished_seconds += seconds;
  }
}

void Estimate::AddWaiting(const std::string& experiment) { ++experiments_[experiment].waiting; }

void Estimate::AddRunning(const std::string& experiment, std::optional<double> seconds_left) {
  if (!seconds_left) return AddWaiting(experiment);
  running_seconds_ += *seconds_left;
  longest_running_ = std::max(longest_running_, *seconds_left);
}

std::optional<double> Estimate::SecondsLeft(std::int64_t jobs) const {
  double work = running_seconds_;
  double longest = longest_running_;
  for (const auto& [name, tally] : experiments_) {
    if (tally.waiting == 0) continue;
    const Tally& sample = tally.finished > 0 ? tally : all_;
    if (sample.finished == 0) return std::nullopt;
    const double each = sample.finished_seconds / sample.finished;
    work += tally.waiting * each;
    longest = std::max(longest, each);
  }
  return std::max(longest, work / std::max<std::int64_t>(jobs, 1));
}

}  // namespace uelu::host
