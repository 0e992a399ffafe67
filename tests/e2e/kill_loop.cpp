#include "tests/e2e/kill_loop.hpp"

#include <csignal>
#include <random>

#include "tests/e2e/harness.hpp"

namespace uelu::testing {

int KillRepeatedly(int kills, std::chrono::milliseconds longest,
                   const std::function<Process()>& start, const std::function<bool()>& ready) {
  std::mt19937 random(2607);  // NOLINT(bugprone-random-generator-seed): a failure should repeat.
  int hits = 0;
  while (hits < kills) {
    Process host = start();
    // A worker's death leaves the host running, and so there is more to kill.
    for (bool alive = true; alive && hits < kills;) {
      EXPECT_TRUE(Eventually([&] { return ready() || host.WaitFor({}); }));
      if (const auto exit = host.WaitFor(std::chrono::milliseconds(random() % longest.count()))) {
        if (exit->ok()) return hits;
        break;
      }
      const std::vector<int> workers = ChildrenOf(host.pid());
      alive = random() % 2 == 0 && !workers.empty();
      kill(alive ? workers[random() % workers.size()] : host.pid(), SIGKILL);
      ++hits;
    }
  }
  return hits;
}

}  // namespace uelu::testing
