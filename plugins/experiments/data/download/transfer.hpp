// One attempt to fetch an address into a file, with libcurl.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_DOWNLOAD_TRANSFER_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_DOWNLOAD_TRANSFER_HPP_

#include <absl/status/status.h>

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <string>

#include "plugins/experiments/data/progress.hpp"

namespace uelu::data {

struct Address {
  std::string url;
  std::string token;  // sent to that host alone, and not after a redirect to another; may be empty
};

struct TransferOutcome {
  absl::Status status;
  std::chrono::seconds asked_to_wait{};  // by a busy server
};

// Resumes at the end of `partial`, which never grows past `total` bytes. The code of a failure
// says what to do next:
//   Aborted    the transfer broke off or the server is busy: try again
//   DataLoss   `partial` is of no use: start afresh
//   NotFound   there is no network or no such file: another try would fare no better
// Any other comes from `progress` or from the disk.
TransferOutcome Transfer(const Address& address, const std::filesystem::path& partial,
                         std::int64_t total, const Progress& progress);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_DOWNLOAD_TRANSFER_HPP_
