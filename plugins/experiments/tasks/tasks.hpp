// The study's two tasks. A maker throws BadInput if the data is too small for its settings.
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
// `statistics` normalise the images, in place of their own.
std::unique_ptr<train::Task> MakeImageTask(
    const Settings& settings, std::shared_ptr<const data::ImageData> images, std::int64_t seed,
    const std::optional<data::ColourStatistics>& statistics = {});

// Predicting the next token, in windows of a text.
std::vector<Setting> TextTaskSettings();
// The same, with the modern recipe as defaults, and a final learning rate that is a share of `lr`.
std::vector<Setting> LlamaTaskSettings();
Schema TextTaskSchema();
std::unique_ptr<train::Task> MakeTextTask(const Settings& settings,
                                          std::shared_ptr<const data::TokenData> tokens,
                                          std::int64_t seed);

}  // namespace uelu::experiments

#endif  // UELU_PLUGINS_EXPERIMENTS_TASKS_TASKS_HPP_
