// Killing a study at random moments.
#ifndef UELU_TESTS_E2E_KILL_LOOP_HPP_
#define UELU_TESTS_E2E_KILL_LOOP_HPP_

#include <chrono>
#include <functional>

#include "sdk/base/process.hpp"

namespace uelu::testing {

// Starts the host again and again, and within `longest` of the moment when `ready` first holds
// sends SIGKILL to it or to one of its workers, until `kills` have hit. The moments come from a
// fixed seed. Returns the hits, which are fewer if the study finishes first.
int KillRepeatedly(int kills, std::chrono::milliseconds longest,
                   const std::function<Process()>& start, const std::function<bool()>& ready);

}  // namespace uelu::testing

#endif  // UELU_TESTS_E2E_KILL_LOOP_HPP_
