// What a search asks for, besides its experiments. The output folder records the plan of the latest
// `search` command.
#ifndef UELU_HOST_STUDY_SEARCH_PLAN_HPP_
#define UELU_HOST_STUDY_SEARCH_PLAN_HPP_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "host/study/specs.hpp"
#include "sdk/search/evolution.hpp"
#include "sdk/search/rounds.hpp"

namespace uelu::host {

struct SearchPlan {
  // These cannot change once the race has begun, and neither can its rungs.
  search::Goal goal{};             // its reserved names may change
  std::vector<ArmSpec> rivals{};   // they differ only in the goal's role
  std::vector<Settings> points{};  // the combinations of tuned settings that the race tries
  search::GainTuning gains = search::GainTuning::kNowhere;
  std::vector<std::int64_t> seeds{};  // the race's, which nothing else uses

  // A later command may change these.
  std::vector<std::string> experiments{};  // those on which the finalists are confirmed
  search::Rules rules{};                   // RulesOf adds the rivals and `propose`
  std::optional<search::Forms> forms{};    // empty if only the user's formulas race
  std::vector<Activation> named{};         // as in search::Field
  std::string protocol_text{};             // all of finalists.toml that comes before the finalists

  bool IsForMlp() const { return goal.role == UELU_ROLE_MLP; }
};

}  // namespace uelu::host

#endif  // UELU_HOST_STUDY_SEARCH_PLAN_HPP_
