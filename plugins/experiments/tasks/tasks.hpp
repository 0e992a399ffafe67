// The two tasks: image classification and next-token prediction. The Make functions throw BadInput
// if the settings conflict with each other or with the data.
#ifndef UELU_PLUGINS_EXPERIMENTS_TASKS_TASKS_HPP_
#define UELU_PLUGINS_EXPERIMENTS_TASKS_TASKS_HPP_

#include <cstdint>
#include <memory>
#include <optional>
#include <uelu/schema.hpp>
#include <uelu/setting.hpp>
#include <vector>

#include "plugins/experiments/data/images.hpp"
#include "plugins/experiments/data/tokens.hpp"
#include "sdk/train/loop/task.hpp"

namespace uelu::experiments {

// Classifying images, epoch by epoch.
std::vector<Setting> ImageTaskSettings();
Schema ImageTaskSchema();
// If `statistics` is given, it normalises the images in place of `images->statistics`.
std::unique_ptr<train::Task> MakeImageTask(
    const Settings& settings, std::shared_ptr<const data::ImageData> images, std::int64_t seed,
    const std::optional<data::ColourStatistics>& statistics = {});

// Predicting the next token, in windows of a text.
std::vector<Setting> TextTaskSettings();
// The same, with a modern recipe as the defaults: Muon, a warmup-stable-decay schedule and shuffled
// windows. It adds `min_lr_fraction`, the final learning rate as a share of `lr`.
std::vector<Setting> LlamaTaskSettings();
Schema TextTaskSchema();
std::unique_ptr<train::Task> MakeTextTask(const Settings& settings,
                                          std::shared_ptr<const data::TokenData> tokens,
                                          std::int64_t seed);

}  // namespace uelu::experiments

#endif  // UELU_PLUGINS_EXPERIMENTS_TASKS_TASKS_HPP_
