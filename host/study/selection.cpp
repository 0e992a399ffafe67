#include "host/study/selection.hpp"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <set>

#include "sdk/base/status.hpp"

namespace uelu::host {

absl::StatusOr<std::vector<std::int64_t>> ParseSeeds(const std::vector<std::string>& texts) {
  std::vector<std::int64_t> seeds;
  std::set<std::int64_t> seen;
  for (const std::string& text : texts) {
    const std::pair<std::string, std::string> ends = absl::StrSplit(text, absl::MaxSplits('-', 1));
    std::int64_t first = 0;
    std::int64_t last = 0;
    if (!absl::SimpleAtoi(ends.first, &first) ||
        !absl::SimpleAtoi(text == ends.first ? text : ends.second, &last) || last < first) {
      return Invalid(
          "--seeds takes whole numbers from 0 up, as in `--seeds 1 2 3` or `--seeds 1-10`, not \"",
          text, "\"");
    }
    if (seeds.size() + static_cast<std::size_t>(last - first) >= kMostRuns)
      return Invalid("--seeds gives more runs than the limit of ", kMostRuns);
    for (std::int64_t i = 0; i <= last - first; ++i) {
      if (!seen.insert(first + i).second)
        return Invalid("--seeds: seed ", first + i, " is repeated; give each seed once");
      seeds.push_back(first + i);
    }
  }
  return seeds;
}

}  // namespace uelu::host
