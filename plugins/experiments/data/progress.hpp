// Progress and notices while data is loaded.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_PROGRESS_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_PROGRESS_HPP_

#include <absl/status/status.h>

#include <cstdint>
#include <functional>
#include <string>
#include <uelu/host.hpp>
#include <uelu/request.hpp>

namespace uelu::data {

// Long work calls this now and then. If the status is not OK, the work stops and returns it.
using Progress = std::function<absl::Status(std::int64_t done, std::int64_t total)>;

inline absl::Status NoProgress(std::int64_t /*done*/, std::int64_t /*total*/) { return {}; }

// A Progress that reports to the host, and returns Cancelled once the host wants to stop.
Progress ProgressTo(const Host& host, std::string task, const char* unit);

// Gives a notice when data is prepared or a checkpoint is scored, but not again in every run.
void NoticeOnce(const Request& request, const Host& host, const std::string& message);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_PROGRESS_HPP_
