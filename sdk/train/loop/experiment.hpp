// An experiment's three calls (prepare, run and evaluate), given its task and its model.
#ifndef UELU_SDK_TRAIN_LOOP_EXPERIMENT_HPP_
#define UELU_SDK_TRAIN_LOOP_EXPERIMENT_HPP_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <uelu/host.hpp>
#include <uelu/request.hpp>

#include "sdk/train/backends/choice.hpp"
#include "sdk/train/layers/model.hpp"
#include "sdk/train/learners/learner.hpp"
#include "sdk/train/loop/self_check.hpp"
#include "sdk/train/loop/task.hpp"
#include "sdk/train/swap/swap.hpp"

namespace uelu::train {

// The parts of an experiment, made for one request.
struct Components {
  std::unique_ptr<Task> task;
  ModelMaker make_model;
  std::map<std::string, std::string> files{};  // to keep beside a run's weights, by name
  // In place of `make_model`, for a model that is not made of our layers.
  std::function<std::unique_ptr<Learner>(const Request&, std::unique_ptr<Backend>, const Recipe&)>
      make_learner{};
  std::function<decltype(ChooseBackend)> choose_backend = ChooseBackend;
  std::string title{};  // of the model and its data, for Dataset::title
  // Whether the model keeps no state from one run to the next, so that runs may share a process.
  bool reuses_process = false;
  PassedChecks* passed_checks = nullptr;  // the self-checks that have passed in this process
  std::map<std::string, std::string> metadata{};     // added to best.safetensors
  std::optional<TrainedModel> pretrained{};          // the model to fine-tune or score
  std::function<std::string()> digest_pretrained{};  // hashes its weights, which is slow
};

// Checks the settings together and loads the data. Throws BadInput.
using ComponentsMaker = std::function<Components(const Request&, const Host&)>;

// The upper limits of whole-number settings in a dry run. A setting of 0 means "all", and is capped
// too.
using Caps = std::map<std::string, std::int64_t>;

Dataset Prepare(const ComponentsMaker& make_components, const Caps& caps, Request request,
                const Host& host);
void Run(const ComponentsMaker& make_components, const Request& request, const Host& host);
void Evaluate(const ComponentsMaker& make_components, const Request& request, const Host& host);

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LOOP_EXPERIMENT_HPP_
