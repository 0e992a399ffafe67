#include "sdk/search/leaders.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace uelu::search {

std::vector<std::size_t> OrderLeaders(const Race& race, std::size_t best, std::size_t latest) {
  // The tuning stage is skipped. Its score is the least of several noisy losses, which is biased,
  // and the next stage measures the chosen variant again.
  std::vector<std::size_t> stages;
  for (std::size_t stage = 0; stage < race.stages().size(); ++stage) {
    if (!race.stages()[stage].Tunes()) stages.push_back(stage);
  }

  std::set<std::size_t> chosen;
  for (std::size_t id = race.entrants().size(); id-- > 0 && chosen.size() < latest;) {
    if (!race.StandingsOf(id).empty()) chosen.insert(id);
  }
  for (const std::size_t stage : stages) {
    const std::vector<std::size_t>& ranking = race.Ranking(stage);
    for (std::size_t i = 0; i < std::min(best, ranking.size()); ++i) chosen.insert(ranking[i]);
  }

  std::vector<std::size_t> order(chosen.begin(), chosen.end());
  for (const std::size_t stage : stages) {
    const auto reached = [&](std::size_t id) { return race.StandingsOf(id).size() > stage; };
    std::vector<std::size_t> sorted = order;
    std::erase_if(sorted, [&](std::size_t id) { return !reached(id); });
    std::ranges::stable_sort(sorted, {}, [&](std::size_t id) {
      return race.StandingsOf(id)[stage].loss.value_or(INFINITY);
    });
    auto next = sorted.begin();
    for (std::size_t& id : order) {
      if (reached(id)) id = *next++;
    }
  }
  std::ranges::stable_partition(
      order, [&](std::size_t id) { return race.StandingsOf(id).back().loss.has_value(); });
  return order;
}

}  // namespace uelu::search
