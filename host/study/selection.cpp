#include "host/study/selection.hpp"

#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>

#include <set>

namespace uelu::host {

absl::StatusOr<std::vector<std::int64_t>> ParseSeeds(const std::vector<std::string>& texts) {
  std::vector<std::int64_t> seeds;
  std::set<std::int64_t> seen;
  for (const std::string& text : texts) {
    std::int64_t seed = 0;
    if (!absl::SimpleAtoi(text, &seed) || seed < 0) {
      return absl::InvalidArgumentError(absl::StrCat(
          "--seeds takes whole numbers from 0 up, as in `--seeds 1 2 3`, not \"", text, "\""));
    }
    if (!seen.insert(seed).second) {
      return absl::InvalidArgumentError(
          absl::StrCat("--seeds: seed ", seed, " is repeated; give each seed once"));
    }
    seeds.push_back(seed);
  }
  return seeds;
}

}  // namespace uelu::host
