// `extends` between the experiments of a protocol.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>

#include "host/protocol/entries.hpp"
#include "host/protocol/table_reader.hpp"
#include "host/study/names.hpp"
#include "sdk/base/status.hpp"
#include "sdk/formula/scale/gains.hpp"

namespace uelu::host {
namespace {

constexpr std::size_t kLongestLineage = 16;

absl::StatusOr<const Node*> FindParent(const std::vector<Node>& experiments, const Node& extends) {
  if (extends.kind != Node::Kind::kText)
    return extends.MustBe("the name of one experiment, in quotes");
  const auto names_of = [](const Node& experiment) {
    std::vector<std::string> aliases;
    for (const Node& alias : TableReader(experiment).Items("aliases"))
      aliases.push_back(alias.text);
    return std::pair(experiment.key, aliases);
  };
  return FindNamed(
      experiments, extends.text, names_of,
      absl::StrCat(extends.place, " names \"", extends.text, "\", which is not an experiment"));
}

// The entry laid over its ancestors. `lineage` has the entries that extend it, to detect a cycle.
absl::StatusOr<Node> Inherit(const std::vector<Node>& experiments, const Node& entry,
                             std::vector<std::string> lineage) {
  const Node* extends = entry.Find("extends");
  if (extends == nullptr) return entry;
  UELU_ASSIGN_OR_RETURN(const Node* parent, FindParent(experiments, *extends));
  lineage.push_back(entry.key);
  if (std::ranges::count(lineage, parent->key) > 0) {
    return extends->Error(
        absl::StrCat("makes a cycle: ", absl::StrJoin(lineage, " -> "), " -> ", parent->key));
  }
  if (lineage.size() == kLongestLineage) {
    return extends->Error(
        absl::StrCat("makes a chain longer than the limit of ", kLongestLineage, " experiments"));
  }

  UELU_ASSIGN_OR_RETURN(Node merged, Inherit(experiments, *parent, lineage));
  std::erase_if(merged.children, [](const Node& child) {
    return child.key == "label" || child.key == "aliases" || child.key == "default";
  });
  if (merged.Find("plugin") == nullptr) {
    merged.children.push_back({.kind = Node::Kind::kText,
                               .key = "plugin",
                               .place = parent->place,
                               .file = parent->file,
                               .text = parent->key});
  }
  ForgetWhatIsSetAnew(entry, merged);
  merged.Merge(entry);
  merged.key = entry.key;
  merged.place = entry.place;
  merged.file = entry.file;
  return merged;
}

}  // namespace

void ForgetWhatIsSetAnew(const Node& over, Node& base) {
  const Node* settings = over.Find("settings");
  if (settings == nullptr) return;
  const auto is_set = [&](const Node& node) { return settings->Find(node.key) != nullptr; };
  const auto tune = std::ranges::find(base.children, "tune", &Node::key);
  if (tune != base.children.end() && std::erase_if(tune->children, is_set) > 0 &&
      tune->children.empty())
    base.children.erase(tune);
  std::erase_if(base.children, [&](const Node& child) {
    return child.key == formula::kMatchOutput && is_set(child);
  });
}

absl::StatusOr<std::vector<Node>> WithInherited(const std::vector<Node>& experiments) {
  std::vector<Node> merged;
  for (const Node& entry : experiments) {
    UELU_ASSIGN_OR_RETURN(merged.emplace_back(), Inherit(experiments, entry, {}));
  }
  return merged;
}

}  // namespace uelu::host
