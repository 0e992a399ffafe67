#include "host/protocol/script_keys.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <string>
#include <vector>

#include "host/study/names.hpp"

namespace uelu::host {
namespace {

// Whether lower is better.
std::optional<bool> ReadDirection(const char* key, TableReader& table) {
  const auto value = table.Read(Setting::Text(key, "", "").OneOf({"lower", "higher"}));
  return value ? std::optional(value->text == "lower") : std::nullopt;
}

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

// Whether a lower validation metric is better, where the names leave no doubt.
std::optional<bool> DirectionByName(const ScriptKeys& keys) {
  const std::string quantity = QuantityOf(keys.validation_metric);
  if (quantity == QuantityOf(keys.metric)) return keys.lower_is_better;
  if (AmongNames(quantity,
                 {"loss", "error", "perplexity", "ppl", "bpb", "nll", "mse", "rmse", "mae"}))
    return true;
  if (AmongNames(quantity, {"accuracy", "acc", "top1", "top5", "f1", "auc"})) return false;
  return std::nullopt;
}

}  // namespace

std::optional<ScriptKeys> ReadScriptKeys(const Node& node, TableReader& table) {
  ScriptKeys keys{table.Texts("command"), table.TextOr("metric", ""),
                  table.TextOr("validation_metric", "")};
  const std::optional<bool> lower = ReadDirection("better", table);
  std::optional<bool> validation_lower = ReadDirection("validation_better", table);
  const Node* command = node.Find("command");
  if (command == nullptr && keys.metric.empty() && keys.validation_metric.empty() && !lower &&
      !validation_lower)
    return std::nullopt;
  if (command == nullptr || keys.metric.empty() || !lower) {
    table.Check(node.Error("needs all of command, metric, and better = \"lower\" or \"higher\""));
  } else if (command->kind != Node::Kind::kList || keys.command.empty()) {
    table.Check(
        command->MustBe(R"(a list such as ["python", "train.py"], since no shell reads it)"));
  }
  for (const Node& word : keys.command) {
    if (word.text.find_first_of(std::string_view("\n\0", 2)) != std::string::npos)
      table.Check(word.Error("has a line break or a zero byte; put that text in a file"));
  }
  keys.lower_is_better = lower.value_or(true);

  if (keys.validation_metric.empty()) keys.validation_metric = keys.metric;
  if (!validation_lower) validation_lower = DirectionByName(keys);
  if (!validation_lower) {
    table.Check(node.Error(absl::StrCat("needs validation_better = \"lower\" or \"higher\", since ",
                                        keys.validation_metric, " may not improve as ", keys.metric,
                                        " does")));
  } else if (keys.validation_metric == keys.metric && *validation_lower != keys.lower_is_better) {
    table.Check(node.Error("has a validation_better that differs from better, for one metric"));
  }
  keys.lower_validation_is_better = validation_lower.value_or(true);
  return keys;
}

}  // namespace uelu::host
