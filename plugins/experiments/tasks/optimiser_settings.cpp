#include "plugins/experiments/tasks/optimiser_settings.hpp"

#include <absl/strings/str_cat.h>
#include <uelu/abi/ext/pretrained.h>

#include <algorithm>

#include "plugins/experiments/sizes.hpp"
#include "sdk/train/optim/muon.hpp"
#include "sdk/train/optim/schedule.hpp"

namespace uelu::experiments {

std::vector<Setting> OptimiserSettings() {
  return {
      Setting::Text("optimizer", "adamw",
                    "AdamW; or Muon at lr for the hidden matrices, and AdamW for the rest")
          .OneOf({"adamw", "muon"}),
      Setting::Number("adamw_lr", 3e-3, "With Muon, AdamW's rate while Muon's is lr")
          .Above(0)
          .AtMost(1e30),
      Rate("beta1", 0.9, "AdamW's decay of its mean gradient"),
      Rate("beta2", 0.999, "AdamW's decay of its mean squared gradient"),
      Rate("muon_momentum", 0.95, "Muon's decay of its mean gradient"),
      Setting::Text("schedule", "cosine",
                    "The rate falls on a half cosine; or is flat, and then falls linearly")
          .OneOf({"cosine", "wsd"}),
      Setting::Number("decay_fraction", 0.7,
                      "With wsd, the share of the steps over which the rate falls")
          .Above(0)
          .AtMost(1),
  };
}

train::OptimisersMaker OptimisersOf(const Settings& settings) {
  train::AdamWOptions adamw{settings.Number("beta1"), settings.Number("beta2")};
  if (settings.Text("optimizer") == "adamw") return train::AdamWForAll(adamw);
  adamw.rate_factor = settings.Number("adamw_lr") / settings.Number("lr");
  return train::MuonWithAdamW(settings.Number("muon_momentum"), adamw);
}

double ScheduledRate(const Settings& settings, std::int64_t step, std::int64_t steps,
                     std::int64_t warmup, double last) {
  const double peak = settings.Number("lr");
  if (settings.Text("schedule") == "cosine")
    return train::CosineSchedule{peak, last, warmup, steps}.RateAt(step);
  return train::WsdSchedule{peak, last, warmup, steps, settings.Number("decay_fraction")}.RateAt(
      step);
}

std::vector<std::string> RateNotices(const Settings& settings) {
  const double rate = settings.Number("lr");
  const bool muon = settings.Text("optimizer") == "muon";
  if (const Value* model = settings.Find(UELU_SETTING_PRETRAINED);
      model != nullptr && !model->text.empty()) {
    constexpr double kHighestForFineTuning = 2e-3;
    if (std::max(rate, muon ? settings.Number("adamw_lr") : 0) <= kHighestForFineTuning) return {};
    return {
        "the learning rate may wreck a pretrained model; fine-tuning usually takes optimizer = "
        "\"adamw\" and an lr of about 1e-4"};
  }
  if (muon && rate <= kUsualMuonRate / 6) {
    return {
        absl::StrCat("lr is ", rate,
                     ", which suits AdamW, but optimizer is \"muon\", whose rate is usually about ",
                     kUsualMuonRate, "; raise lr, or set optimizer = \"adamw\"")};
  }
  if (!muon && rate == kUsualMuonRate) {
    return {absl::StrCat("lr is ", rate,
                         ", which suits Muon, but optimizer is \"adamw\", whose rate is usually "
                         "several times lower")};
  }
  return {};
}

}  // namespace uelu::experiments
