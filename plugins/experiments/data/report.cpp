#include "plugins/experiments/data/report.hpp"

#include <utility>

namespace uelu::data {

Progress ProgressTo(const Host& host, std::string task, const char* unit) {
  return [host, task = std::move(task), unit](std::int64_t done, std::int64_t total) {
    host.Progress(task, unit, done, total);
    return host.ShouldStop() ? absl::CancelledError("interrupted") : absl::OkStatus();
  };
}

void NoticeOnce(const Request& request, const Host& host, const std::string& message) {
  if (request.formula.nodes.empty()) host.Notice(message);
}

}  // namespace uelu::data
