#include "host/protocol/setting_value.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <cmath>

#include "host/study/names.hpp"
#include "host/study/setting_text.hpp"
#include "sdk/base/status.hpp"
#include "sdk/base/suggest.hpp"
#include "sdk/formula/graph/roles.hpp"

namespace uelu::host {
namespace {

using Kind = Node::Kind;

constexpr double kLargestExactInteger = 9007199254740992.0;

// Gives typed text the kind that the setting wants, where it can be read so.
Node Interpret(Node node, std::uint32_t type) {
  if (node.kind != Kind::kTyped) return node;
  const std::string digits = absl::StrReplaceAll(node.text, {{"_", ""}});
  if (type == UELU_TYPE_TEXT || type == UELU_TYPE_PATH) {
    node.kind = Kind::kText;
    if (node.text.size() >= 2 && node.text.front() == '"' && node.text.back() == '"') {
      node.text = node.text.substr(1, node.text.size() - 2);
    }
  } else if (bool flag = false; type == UELU_TYPE_BOOL) {
    if (absl::SimpleAtob(absl::StripAsciiWhitespace(node.text), &flag)) node.kind = Kind::kBool;
    node.integer = flag ? 1 : 0;
  } else if (absl::SimpleAtoi(digits, &node.integer)) {
    node.kind = Kind::kInteger;
  } else if (absl::SimpleAtod(digits, &node.number)) {
    node.kind = Kind::kNumber;
  }
  return node;
}

std::optional<Value> ReadNumber(const Setting& setting, const Node& node) {
  if (node.kind != Kind::kInteger && node.kind != Kind::kNumber) return std::nullopt;
  const double number = node.kind == Kind::kInteger ? node.integer : node.number;
  if (!std::isfinite(number) || !IsInRange(setting, number)) return std::nullopt;
  if (setting.default_value.type == UELU_TYPE_NUMBER) return Value::Number(setting.name(), number);
  if (node.kind == Kind::kInteger) return Value::Integer(setting.name(), node.integer);
  // People write 1e4 for ten thousand.
  if (number != std::floor(number) || std::abs(number) > kLargestExactInteger) return std::nullopt;
  return Value::Integer(setting.name(), static_cast<std::int64_t>(number));
}

std::optional<Value> ReadText(const Setting& setting, const Node& node) {
  if (node.kind == Kind::kBool && !setting.choices.empty()) {  // as one of "auto", true and false
    const std::string word = node.integer != 0 ? "true" : "false";
    if (AmongNames(word, setting.choices)) return Value::Text(setting.name(), word);
  }
  if (node.kind != Kind::kText || node.text.find('\0') != std::string::npos) return std::nullopt;
  Value value = setting.default_value;
  for (const std::string& choice : setting.choices) {
    value.text = choice;
    if (SameName(choice, node.text)) return value;
  }
  const bool is_path = value.type == UELU_TYPE_PATH;
  if (!is_path && !setting.choices.empty()) return std::nullopt;
  value.text = is_path && !node.text.empty() ? node.AsPath().string() : node.text;
  return value;
}

}  // namespace

const Setting* FindSetting(const std::vector<Setting>& declared, std::string_view name) {
  const Setting* found = nullptr;
  for (const Setting& setting : declared) {
    if (setting.name() == name) return &setting;
    if (SameName(setting.name(), name)) found = &setting;
  }
  return found;
}

absl::StatusOr<Value> ReadValue(const Setting& setting, const Node& node) {
  const std::uint32_t type = setting.default_value.type;
  const Node given = Interpret(node, type);
  const bool numeric = type == UELU_TYPE_INTEGER || type == UELU_TYPE_NUMBER;
  if (type == UELU_TYPE_BOOL) {
    if (given.kind == Kind::kBool) return Value::Bool(setting.name(), given.integer != 0);
  } else if (auto value = numeric ? ReadNumber(setting, given) : ReadText(setting, given)) {
    return *std::move(value);
  }
  const absl::Status error = given.MustBe(DescribeRange(setting));
  std::string hint;
  if (numeric && given.text.find(',') != std::string::npos) {
    hint = "; write a decimal point, and no commas";
  } else if (double ignored = 0;
             numeric && absl::SimpleAtod(given.text, &ignored) && given.kind == Kind::kText) {
    hint = "; leave out the quotes";
  }
  return Invalid(error.message(), hint);
}

std::string HintForSetting(const std::string& typed, const std::vector<std::string>& names) {
  if (typed == UELU_ROLE_MLP || formula::FindRole(typed) == nullptr)
    return names.empty() ? ", which has none" : Suggestion(typed, names);
  return absl::StrCat(
      "; it is a role, for which an activation may have a formula. Give --formula 'NAME.", typed,
      "=TEXT', or write ", typed,
      " = \"TEXT\" under [activations.NAME]. `uelu-host list` has the shipped ones, for "
      "--activations");
}

absl::StatusOr<Value> ReadSetting(const std::vector<Setting>& declared, std::string_view owner,
                                  const Node& node) {
  if (const Setting* setting = FindSetting(declared, node.key)) return ReadValue(*setting, node);
  std::vector<std::string> names;
  names.reserve(declared.size());
  for (const Setting& setting : declared) names.push_back(setting.name());
  return node.Error(
      absl::StrCat("is not a setting of \"", owner, "\"", HintForSetting(node.key, names)));
}

absl::StatusOr<Value> ParseSetting(const std::vector<Setting>& declared, std::string_view owner,
                                   std::string_view name, std::string_view text) {
  return ReadSetting(
      declared, owner,
      Node::Typed(std::string(name), std::string(text), absl::StrCat("--set ", owner, ".", name)));
}

std::vector<Node> ItemsOf(const Node& node) {
  std::vector<Node> items;
  if (node.kind == Kind::kList) items = node.children;
  std::string_view text = absl::StripAsciiWhitespace(node.text);
  if (node.kind == Kind::kTyped && (text.starts_with('[') || absl::StrContains(text, ','))) {
    text = absl::StripSuffix(absl::StripPrefix(text, "["), "]");
    for (const std::string_view item : absl::StrSplit(text, ',')) {
      items.push_back(Node::Typed("", std::string(absl::StripAsciiWhitespace(item)), node.place));
    }
  }
  for (Node& item : items) item.key = node.key;
  return items;
}

}  // namespace uelu::host
