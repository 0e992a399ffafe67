#include "host/protocol/node.hpp"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <utility>

#include "sdk/base/numbers.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

namespace fs = std::filesystem;

std::string Describe(const Node& node) {
  switch (node.kind) {
    case Node::Kind::kBool:
      return node.integer != 0 ? "true" : "false";
    case Node::Kind::kInteger:
      return absl::StrCat(node.integer);
    case Node::Kind::kNumber: {
      const std::string text = FormatNumber(node.number);
      return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
    }
    case Node::Kind::kText:
      return absl::StrCat("the text \"", node.text, "\"");
    case Node::Kind::kTyped:
      return absl::StrCat("\"", node.text, "\"");
    case Node::Kind::kDate:
      return "a date or time";
    case Node::Kind::kList:
      return node.children.empty() ? "an empty list" : "a list";
    case Node::Kind::kTable:
      break;
  }
  return "a table";
}

}  // namespace

const Node* Node::Find(std::string_view child) const {
  const auto found = std::ranges::find(children, child, &Node::key);
  return found == children.end() ? nullptr : &*found;
}

void Node::Merge(Node over) {
  if (over.kind != Kind::kTable || kind != Kind::kTable) {
    if (over.kind == Kind::kList && over.replaced.empty())
      over.replaced = kind == Kind::kList ? replaced : std::vector{*this};
    *this = std::move(over);
    return;
  }
  std::map<std::string, std::size_t> indices;
  for (const Node& child : children) indices.emplace(child.key, indices.size());
  for (Node& child : over.children) {
    if (const auto old = indices.find(child.key); old != indices.end()) {
      children[old->second].Merge(std::move(child));
    } else {
      children.push_back(std::move(child));
    }
  }
}

absl::Status Node::Error(std::string_view complaint) const {
  return Invalid(place, " ", complaint);
}

absl::Status Node::MustBe(std::string_view wanted) const {
  return Error(absl::StrCat("must be ", wanted, ", not ", Describe(*this)));
}

fs::path Node::AsPath() const { return AbsolutePath(text, file.parent_path()); }

fs::path AbsolutePath(const std::string& text, const fs::path& base) {
  const char* home = std::getenv("HOME");
  const bool at_home = home != nullptr && (text == "~" || text.starts_with("~/"));
  const fs::path whole = (base.empty() ? fs::current_path() : base) /
                         (at_home ? absl::StrCat(home, text.substr(1)) : text);
  // ".." is not resolved: after a symbolic link, it leads to the parent of the link's target.
  fs::path path;
  for (const fs::path& part : whole) {
    if (part != "." && !part.empty()) path /= part;
  }
  return path;
}

}  // namespace uelu::host
