#include "host/executor/cpu_waits.hpp"

#include <algorithm>
#include <fstream>
#include <system_error>

namespace uelu::host {

void CpuWaits::Sample(const std::filesystem::path& process, double now) {
  constexpr double kSecondsPerNanosecond = 1e-9;
  first_sample_ = first_sample_.value_or(now);
  last_sample_ = now;
  std::error_code ended;  // A process may end at any moment, and its folder goes with it.
  for (std::filesystem::directory_iterator thread(process / "task", ended), end; thread != end;
       thread.increment(ended)) {
    double running = 0;
    double waiting = 0;
    if (std::ifstream(thread->path() / "schedstat") >> running >> waiting) {
      const double seconds = waiting * kSecondsPerNanosecond;
      threads_.try_emplace(thread->path().filename(), Waited{seconds, seconds})
          .first->second.at_last = seconds;
    }
    std::ifstream children(thread->path() / "children");
    for (std::string child; children >> child;) Sample(process.parent_path() / child, now);
  }
}

std::optional<double> CpuWaits::Share() const {
  if (threads_.empty() || last_sample_ <= first_sample_) return std::nullopt;
  double longest = 0;
  for (const auto& [id, waited] : threads_)
    longest = std::max(longest, waited.at_last - waited.at_first);
  return std::min(1.0, longest / (last_sample_ - *first_sample_));
}

}  // namespace uelu::host
