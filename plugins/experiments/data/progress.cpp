#include "plugins/experiments/data/progress.hpp"

#include <filesystem>
#include <utility>

namespace uelu::data {

Progress ProgressTo(const Host& host, std::string task, const char* unit) {
  return [host, task = std::move(task), unit](std::int64_t done, std::int64_t total) {
    host.Progress(task, unit, done, total);
    return host.ShouldStop() ? absl::CancelledError("interrupted") : absl::OkStatus();
  };
}

void NoticeOnce(const Request& request, const Host& host, const std::string& message) {
  std::error_code ignored;
  const bool is_run =
      !request.formula.nodes.empty() && !std::filesystem::is_regular_file(request.path, ignored);
  if (!is_run) host.Notice(message);
}

}  // namespace uelu::data
