#include "host/study/metric_names.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include "host/study/names.hpp"

namespace uelu::host {
namespace {

// What a metric measures, whatever the split: "loss" for "best_val_loss".
std::string QuantityOf(const std::string& metric) {
  std::vector<std::string> words =
      absl::StrSplit(absl::AsciiStrToLower(metric), absl::ByAnyChar("_-/. "), absl::SkipEmpty());
  std::erase_if(words, [](const std::string& word) {
    return AmongNames(
        word, {"train", "val", "valid", "validation", "dev", "eval", "test", "best", "final"});
  });
  return absl::StrJoin(words, "_");
}

}  // namespace

std::optional<bool> IsLowerBetterByName(const std::string& metric, const std::string& other,
                                        bool is_lower_better_for_other) {
  const std::string quantity = QuantityOf(metric);
  if (quantity == QuantityOf(other)) return is_lower_better_for_other;
  if (AmongNames(quantity,
                 {"loss", "error", "perplexity", "ppl", "bpb", "nll", "mse", "rmse", "mae"}))
    return true;
  if (AmongNames(quantity, {"accuracy", "acc", "top1", "top5", "f1", "auc"})) return false;
  return std::nullopt;
}

Setting ScriptMetricsSetting(const std::string& deciding, const std::string& validation) {
  return Setting::Text("script.metrics", deciding + "\n" + validation, "The entry's metrics")
      .NotIdentity();
}

}  // namespace uelu::host
