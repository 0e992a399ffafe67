// The training loop, with its evaluations, checkpoints and final scoring.
//
// Train and ScoreWeights report failure and interruption by throwing the exceptions of
// <uelu/host.hpp>.
#ifndef UELU_SDK_TRAIN_LOOP_LOOP_HPP_
#define UELU_SDK_TRAIN_LOOP_LOOP_HPP_

#include <functional>
#include <map>
#include <string>
#include <uelu/host.hpp>
#include <uelu/request.hpp>

#include "sdk/train/learners/learner.hpp"
#include "sdk/train/loop/task.hpp"

namespace uelu::train {

// The loop's one setting, `diagnostics`. If an experiment does not declare it, it counts as false.
std::vector<Setting> LoopSettings();

struct TrainOptions {
  // Gives the learner a pretrained model's weights. Empty for a run from random ones.
  std::function<void(Learner&)> load_pretrained{};
  std::map<std::string, std::string> metadata{};  // to add to that of best.safetensors
};

// Trains to the end, resuming from any checkpoint in `request.path`, and writes best.safetensors
// there.
void Train(const Task& task, Learner& learner, const Request& request, const Host& host,
           const TrainOptions& options = {});

// Scores and inspects the learner's present weights.
void ScoreWeights(const Task& task, Learner& learner, const Request& request, const Host& host);

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LOOP_LOOP_HPP_
