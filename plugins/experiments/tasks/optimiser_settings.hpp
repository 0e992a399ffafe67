// The settings of the optimisers and the schedule, which both tasks have.
#ifndef UELU_PLUGINS_EXPERIMENTS_TASKS_OPTIMISER_SETTINGS_HPP_
#define UELU_PLUGINS_EXPERIMENTS_TASKS_OPTIMISER_SETTINGS_HPP_

#include <cstdint>
#include <string>
#include <uelu/setting.hpp>
#include <vector>

#include "sdk/train/optim/optimiser.hpp"

namespace uelu::experiments {

// The default `lr` of a model whose default optimiser is Muon.
inline constexpr double kUsualMuonRate = 0.02;

// Their defaults are the paper's recipe. The functions below also read the task's `lr`.
std::vector<Setting> OptimiserSettings();

train::OptimisersMaker OptimisersOf(const Settings& settings);

// The learning rate at `step` of `steps`. It rises to `lr` over `warmup` steps, and ends at `last`.
double ScheduledRate(const Settings& settings, std::int64_t step, std::int64_t steps,
                     std::int64_t warmup = 0, double last = 0);

// A notice if `lr` seems to have been chosen for the other optimiser, or is too high for
// fine-tuning.
std::vector<std::string> RateNotices(const Settings& settings);

}  // namespace uelu::experiments

#endif  // UELU_PLUGINS_EXPERIMENTS_TASKS_OPTIMISER_SETTINGS_HPP_
