// Reading every id of some token files once, to fingerprint and check them.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_TOKENS_SCAN_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_TOKENS_SCAN_HPP_

#include <absl/status/statusor.h>

#include <cstdint>
#include <string>
#include <uelu/host.hpp>
#include <uelu/request.hpp>

#include "plugins/experiments/data/tokens/token_ids.hpp"

namespace uelu::data {

struct Scan {
  std::string digest;  // of the ids alone, whatever files hold them
  std::int64_t largest_id = 0;
  std::int64_t place_of_largest = 0;
};

// Scans on the request's threads, and saves a Memo, so that the files are read again only if they
// change. `ids` must be the whole of its files, or a prefix of them. The scan stops at the first
// block with an id of `vocabulary` or more, and `digest` is then empty.
absl::StatusOr<Scan> ScanIds(const TokenIds& ids, std::int64_t vocabulary, const Request& request,
                             const Host& host);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_TOKENS_SCAN_HPP_
