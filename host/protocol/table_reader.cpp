#include "host/protocol/table_reader.hpp"

#include <absl/strings/str_cat.h>

#include <algorithm>

#include "host/protocol/setting_value.hpp"
#include "sdk/base/suggest.hpp"

namespace uelu::host {

using Kind = Node::Kind;

TableReader::TableReader(const Node& table) : table_(table) {
  if (table.kind != Kind::kTable) fault_ = table.MustBe("a table");
}

const Node* TableReader::Find(const std::string& key) {
  known_.push_back(key);
  return table_.Find(key);
}

const Node* TableReader::Text(const std::string& key) {
  const Node* node = Find(key);
  if (node == nullptr || node->kind == Kind::kText) return node;
  Check(node->MustBe("a text in quotes"));
  return nullptr;
}

std::string TableReader::TextOr(const std::string& key, const std::string& fallback) {
  const Node* node = Text(key);
  return node == nullptr ? fallback : node->text;
}

std::optional<Value> TableReader::Read(const Setting& setting) {
  const Node* node = Find(setting.name());
  if (node == nullptr) return std::nullopt;
  const absl::StatusOr<Value> value = ReadValue(setting, *node);
  Check(value.status());
  return value.ok() ? std::optional(*value) : std::nullopt;
}

std::vector<Node> TableReader::Items(const std::string& key) {
  const Node* node = Find(key);
  if (node == nullptr) return {};
  return node->kind == Kind::kList ? node->children : std::vector{*node};
}

std::vector<Node> TableReader::Texts(const std::string& key) {
  std::vector<Node> items = Items(key);
  for (const Node& item : items) {
    if (item.kind != Kind::kText) Check(item.MustBe("texts in quotes"));
  }
  return items;
}

std::vector<Node> TableReader::Entries(const std::string& key) {
  const Node* node = Find(key);
  if (node == nullptr) return {};
  if (node->kind == Kind::kTable) return node->children;
  Check(node->MustBe(absl::StrCat("a table, as in ", key, ".NAME")));
  return {};
}

absl::Status TableReader::Finish() const {
  if (table_.kind != Kind::kTable) return fault_;
  for (const Node& child : table_.children) {
    if (std::ranges::count(known_, child.key) > 0) continue;
    const bool has_settings = std::ranges::count(known_, "settings") > 0;
    return child.Error(absl::StrCat(
        "is not a key of ", table_.key.empty() ? "a protocol" : "this table",
        Suggestion(child.key, known_),
        has_settings ? absl::StrCat(" (a setting is written settings.", child.key, ")") : ""));
  }
  return fault_;
}

}  // namespace uelu::host
