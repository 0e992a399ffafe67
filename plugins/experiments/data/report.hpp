// How loading keeps the user informed.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_REPORT_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_REPORT_HPP_

#include <absl/status/status.h>

#include <cstdint>
#include <functional>
#include <string>
#include <uelu/host.hpp>
#include <uelu/request.hpp>

namespace uelu::data {

// Long work calls this now and then, and gives up with its status unless that is OK.
using Progress = std::function<absl::Status(std::int64_t done, std::int64_t total)>;

inline absl::Status Unwatched(std::int64_t /*done*/, std::int64_t /*total*/) { return {}; }

// Tells the host, and is Cancelled once the host wants to stop.
Progress ProgressTo(const Host& host, std::string task, const char* unit);

// Every run loads the data again, so only preparing it and scoring a checkpoint give notices.
void NoticeOnce(const Request& request, const Host& host, const std::string& message);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_REPORT_HPP_
