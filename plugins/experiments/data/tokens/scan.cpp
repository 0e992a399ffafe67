#include "plugins/experiments/data/tokens/scan.hpp"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <deque>
#include <future>
#include <limits>

#include "plugins/experiments/data/memo.hpp"
#include "plugins/experiments/data/progress.hpp"
#include "plugins/experiments/data/raw_values.hpp"
#include "sdk/base/digest.hpp"
#include "sdk/base/status.hpp"

namespace uelu::data {
namespace {

// The digest is a SHA-256 of the SHA-256s of blocks of this many ids. Stored studies depend on it.
constexpr std::int64_t kIdsInBlock = 1 << 20;
constexpr std::int64_t kMostScanThreads = 16;  // more would only wait for the disk

Scan ScanBlock(const TokenIds& all, std::int64_t first) {
  const TokenIds block = all.Slice(first, std::min(kIdsInBlock, all.size() - first));
  const std::vector<std::int32_t> ids = block.ToVector();
  block.Evict();
  std::uint32_t largest = 0;
  for (const std::int32_t id : ids) largest = std::max(largest, static_cast<std::uint32_t>(id));
  const bool is_narrow = largest <= std::numeric_limits<std::uint16_t>::max();
  return {is_narrow ? Sha256Of(RawBytesOf(std::vector<std::uint16_t>(ids.begin(), ids.end())))
                    : Sha256Of(RawBytesOf(ids)),
          largest,
          first + (std::ranges::find(ids, static_cast<std::int32_t>(largest)) - ids.begin())};
}

}  // namespace

absl::StatusOr<Scan> ScanIds(const TokenIds& ids, std::int64_t vocabulary, const Request& request,
                             const Host& host) {
  const Memo memo(request, ids.Files(), absl::StrCat("scan of ", ids.size(), " ids"));
  if (const auto facts = memo.Recall())
    return Scan{facts->at("digest"), std::stoll(facts->at("largest")),
                std::stoll(facts->at("place"))};

  const Progress progress = ProgressTo(host, "fingerprint the tokens", "block");
  const std::int64_t threads = std::clamp<std::int64_t>(request.threads, 1, kMostScanThreads);
  Scan scan;
  Sha256 digest;
  std::deque<std::future<Scan>> running;
  for (std::int64_t next = 0; next < ids.size() || !running.empty(); running.pop_front()) {
    for (; next < ids.size() && std::ssize(running) < threads; next += kIdsInBlock)
      running.push_back(std::async(std::launch::async, ScanBlock, std::cref(ids), next));
    const Scan block = running.front().get();
    digest.Add(block.digest);
    if (block.largest_id > scan.largest_id) scan = {"", block.largest_id, block.place_of_largest};
    if (scan.largest_id >= vocabulary) return scan;
    if (next < ids.size())
      UELU_RETURN_IF_ERROR(progress(next / kIdsInBlock, ids.size() / kIdsInBlock + 1));
  }
  scan.digest = digest.Finish();
  memo.Keep({{"digest", scan.digest},
             {"largest", absl::StrCat(scan.largest_id)},
             {"place", absl::StrCat(scan.place_of_largest)}});
  return scan;
}

}  // namespace uelu::data
