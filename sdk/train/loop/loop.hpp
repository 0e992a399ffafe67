// The training loop, with its evaluations, checkpoints and final scoring.
//
// Train and ScoreCheckpoint report failure and interruption by throwing the exceptions of
// <uelu/host.hpp>.
#ifndef UELU_SDK_TRAIN_LOOP_LOOP_HPP_
#define UELU_SDK_TRAIN_LOOP_LOOP_HPP_

#include <uelu/host.hpp>
#include <uelu/request.hpp>

#include "sdk/train/learners/learner.hpp"
#include "sdk/train/loop/task.hpp"

namespace uelu::train {

// The loop's one setting, `diagnostics`. If an experiment does not declare it, it counts as false.
std::vector<Setting> LoopSettings();

// Goes on from the checkpoints in `request.path`, and leaves best.safetensors there.
void Train(const Task& task, Learner& learner, const Request& request, const Host& host);

// Scores the checkpoint at `request.path`.
void ScoreCheckpoint(const Task& task, Learner& learner, const Request& request, const Host& host);

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LOOP_LOOP_HPP_
