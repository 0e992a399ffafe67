// Reading the runs of a race's open round, and judging whether they have all ended.
#ifndef UELU_HOST_STORE_OPEN_ROUND_HPP_
#define UELU_HOST_STORE_OPEN_ROUND_HPP_

#include <absl/status/statusor.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "host/store/experiment_folder.hpp"
#include "host/study/search_plan.hpp"

namespace uelu::host {

// How many times a race's run may fail before it is given up. A formula that crashes the trainer
// must not stop the search, but one failure may be the machine's or the script's fault. If most of
// its round has failed, a later command must try the run once more. A rival's run is never given
// up.
inline constexpr std::int64_t kFailuresOfARaceRun = 2;

struct OpenRound {
  std::vector<PlannedRun> runs;
  std::optional<std::vector<search::Outcome>> outcomes{};  // empty unless they have all ended
};

// `raced` is the experiment that the race runs on.
absl::StatusOr<OpenRound> ReadOpenRound(const std::filesystem::path& root, const SearchPlan& plan,
                                        const PlannedExperiment& raced, const search::Race& race);

}  // namespace uelu::host

#endif  // UELU_HOST_STORE_OPEN_ROUND_HPP_
