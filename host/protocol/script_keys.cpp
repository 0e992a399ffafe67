// Reading the keys of an experiment that runs the user's own program.
#include <absl/strings/str_cat.h>

#include <string>

#include "host/protocol/entries.hpp"
#include "host/study/names.hpp"

namespace uelu::host {
namespace {

// Whether lower is better.
std::optional<bool> ReadDirection(const char* key, TableReader& table) {
  const auto value = table.Read(Setting::Text(key, "", "").OneOf({"lower", "higher"}));
  return value ? std::optional(value->text == "lower") : std::nullopt;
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
  if (!validation_lower)
    validation_lower =
        IsLowerBetterByName(keys.validation_metric, keys.metric, keys.lower_is_better);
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
