#include "plugins/experiments/data/tokens/held_out.hpp"

#include <algorithm>
#include <utility>

#include "sdk/train/layers/random.hpp"

namespace uelu::data {

void HoldOutTheEnd(std::int64_t validation, std::int64_t test, TokenData& data) {
  const std::int64_t kept = data.train.size() - validation - test;
  if (validation > 0) data.validation = data.train.Slice(kept, validation);
  if (test > 0) data.test = data.train.Slice(kept + validation, test);
  data.train = data.train.Slice(0, kept);
}

void HoldOutRuns(std::int64_t validation, std::int64_t test, TokenData& data) {
  // A window that spans two runs joins unrelated texts, so runs are long where they can be.
  constexpr std::int64_t kUsualRun = 1024;
  constexpr std::int64_t kMostRuns = 256;
  const TokenIds all = std::exchange(data.train, {});
  const std::int64_t kept = all.size() - validation - test;
  const std::int64_t smaller =
      validation > 0 && test > 0 ? std::min(validation, test) : validation + test;
  const std::int64_t runs = std::clamp<std::int64_t>(smaller / kUsualRun, 1, kMostRuns);

  std::int64_t place = 0;
  const auto move = [&](std::int64_t count, TokenIds& split) {
    split.Append(all.Slice(place, count));
    place += count;
  };
  for (std::int64_t run = 0; run < runs; ++run) {
    const auto share = [&](std::int64_t total) {
      return total * (run + 1) / runs - total * run / runs;
    };
    const train::Random random = train::Random(0)["split"][run];
    const std::int64_t before = random[0].Below(share(kept) + 1);
    const std::int64_t between = random[1].Below(share(kept) - before + 1);
    move(before, data.train);
    move(share(validation), data.validation);
    move(between, data.train);
    move(share(test), data.test);
    move(share(kept) - before - between, data.train);
  }
}

}  // namespace uelu::data
