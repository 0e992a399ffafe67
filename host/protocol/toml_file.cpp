// toml++ asserts that a table's header starts with a key before it checks that, and with NDEBUG
// lets the compiler assume it. Without either, such input gets its usual error.
#undef NDEBUG
#define TOML_ASSERT(condition) static_cast<void>(0)
#include "host/protocol/toml_file.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <toml++/toml.h>

#include <algorithm>
#include <map>
#include <system_error>

#include "host/protocol/entries.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/installation.hpp"
#include "sdk/base/status.hpp"
#include "sdk/base/text_file.hpp"
#include "sdk/base/unicode.hpp"
#include "sdk/formula/graph/roles.hpp"

namespace uelu::host {
namespace {

namespace fs = std::filesystem;
using Kind = Node::Kind;

constexpr std::size_t kMostBytes = 1 << 20;
constexpr int kDeepest = 16;
constexpr std::size_t kLongestChain = 16;

// Where the string or comment that starts at `at` has its last character.
std::size_t EndOfQuoted(std::string_view text, std::size_t at) {
  if (text[at] == '#') return std::min(text.find('\n', at), text.size()) - 1;
  const char quote = text[at];
  const std::string triple(3, quote);
  const bool multiline = text.substr(at).starts_with(triple);
  for (at += multiline ? 3 : 1; at < text.size(); ++at) {
    if (text[at] == '\\' && quote == '"') {
      ++at;
    } else if (multiline && text.substr(at).starts_with(triple)) {
      return std::min(text.find_first_not_of(quote, at), text.size()) - 1;
    } else if (!multiline && (text[at] == quote || text[at] == '\n')) {
      break;
    }
  }
  return at;
}

// toml++ recurses once for each part of a dotted key, so a long one would overflow the stack.
absl::Status CheckDepth(std::string_view text, const std::string& name) {
  int brackets = 0;
  int dots = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '#' || c == '"' || c == '\'') at = EndOfQuoted(text, at);
    if (c == '[' || c == '{') ++brackets;
    if (c == ']' || c == '}') --brackets;
    if (c == '.') ++dots;
    if (c == '\n' || c == '=' || c == ',') dots = 0;
    if (brackets > kDeepest || dots >= kDeepest) {
      return Invalid(name, ":", std::ranges::count(text.substr(0, at), '\n') + 1,
                     ": keys or values are nested deeper than the limit of ", kDeepest);
    }
  }
  return absl::OkStatus();
}

// Explains the character at which the parser stopped, if it only resembles a valid one, as a curly
// quote does.
std::string_view RemedyFor(std::string_view line, std::size_t column) {
  std::size_t at = 0;
  while (--column > 0 && at < line.size()) NextCodePoint(line, at);
  switch (NextCodePoint(line, at).value_or(0)) {
    case U'“':
    case U'‘':
      return "; use straight quotes";
    case U'\u00A0':
      return "; that is a no-break space";
    case U'−':
    case U'–':
      return "; use a plain hyphen for a minus sign";
    case U',':
      return "; a number takes a decimal point, and a list takes [brackets]";
    default:
      return "";
  }
}

absl::Status SyntaxError(const toml::parse_error& error, std::string_view text,
                         const std::string& name) {
  const std::vector<std::string_view> lines = absl::StrSplit(text, '\n');
  const toml::source_position& at = error.source().begin;
  const std::string_view line = lines[std::clamp<std::size_t>(at.line, 1, lines.size()) - 1];
  return Invalid(name, ":", at.line, ":", at.column, ": ", error.description(),
                 RemedyFor(line, at.column), "\n    ", line.substr(0, 200));
}

struct Converter {
  std::string name;
  fs::path file;

  Node Convert(const toml::node& value, std::string key, const std::string& path) const {
    Node node{.key = std::move(key),
              .place = absl::StrCat(name, ":", value.source().begin.line, ": ", path),
              .file = file};
    if (const toml::table* table = value.as_table()) {
      node.children = ChildrenOf(*table, path);
    } else if (const toml::array* array = value.as_array()) {
      node.kind = Kind::kList;
      for (const toml::node& item : *array) node.children.push_back(Convert(item, node.key, path));
    } else if (value.is_boolean()) {
      node.kind = Kind::kBool;
      node.integer = value.as_boolean()->get() ? 1 : 0;
    } else if (value.is_integer()) {
      node.kind = Kind::kInteger;
      node.integer = value.as_integer()->get();
    } else if (value.is_floating_point()) {
      node.kind = Kind::kNumber;
      node.number = value.as_floating_point()->get();
    } else if (value.is_string()) {
      node.kind = Kind::kText;
      node.text = value.as_string()->get();
    } else {
      node.kind = Kind::kDate;
    }
    return node;
  }

  // toml++ sorts a table's keys, but their order in the file is that of a report's rows.
  std::vector<Node> ChildrenOf(const toml::table& table, const std::string& path) const {
    std::multimap<toml::source_position, Node> by_position;
    for (const auto& [key, value] : table) {
      const std::string shown(key.str().substr(0, 200));
      by_position.emplace(key.source().begin,
                          Convert(value, std::string(key.str()),
                                  path.empty() ? shown : absl::StrCat(path, ".", shown)));
    }
    std::vector<Node> children;
    children.reserve(by_position.size());
    for (auto& [position, child] : by_position) children.push_back(std::move(child));
    return children;
  }
};

absl::StatusOr<Node> Parse(const fs::path& file) {
  UELU_ASSIGN_OR_RETURN(const std::string text, ReadTextFile(file, kMostBytes));
  UELU_RETURN_IF_ERROR(CheckDepth(text, file));
  try {
    return Converter{file, AbsolutePath(file)}.Convert(toml::parse(text), "", "");
  } catch (const toml::parse_error& error) {
    return SyntaxError(error, text, file);
  }
}

// An entry that gives a formula where its parent gave a plugin, or the reverse, defines a different
// activation. It inherits only its place in the order, and whether it runs by default. But if the
// parent changes more than the MLP, only its MLP is replaced.
void ForgetRedefinedActivations(const Node& over, Node& base) {
  const Node* wanted = over.Find("activations");
  const auto inherited = std::ranges::find(base.children, "activations", &Node::key);
  if (wanted == nullptr || inherited == base.children.end()) return;
  std::map<std::string, const Node*> by_name;
  for (const Node& entry : wanted->children) by_name.emplace(entry.key, &entry);
  for (Node& old : inherited->children) {
    const Node* entry = by_name[old.key];
    if (entry == nullptr || !entry->Find(old.Find("formula") ? "plugin" : "formula")) continue;
    const bool changes_more = std::ranges::any_of(old.children, [](const Node& child) {
      return IsOwnSettings(child) || formula::FindRole(child.key) != nullptr;
    });
    std::erase_if(old.children, [&](const Node& child) {
      return changes_more
                 ? child.key == "formula" || child.key == "plugin" || child.key == "regions"
                 : child.key != "default";
    });
    old.place = entry->place;
    old.file = entry->file;
  }
}

absl::StatusOr<Node> ReadChain(std::vector<std::string> chain) {
  const fs::path file = chain.back();
  UELU_ASSIGN_OR_RETURN(Node root, Parse(file));
  const Node* extends = root.Find("extends");
  if (extends == nullptr) return root;
  if (extends->kind != Kind::kText) return extends->MustBe("the name of one file, in quotes");

  fs::path base =
      extends->text.starts_with('~') ? extends->AsPath() : file.parent_path() / extends->text;
  if (!Exists(base) && Exists(ShippedProtocolDir() / extends->text)) {
    base = ShippedProtocolDir() / extends->text;
  }
  if (std::error_code ignored; !Exists(base) || fs::is_directory(base, ignored)) {
    return extends->Error(absl::StrCat("names ", base.string(), ", which is not a file"));
  }
  const bool cycle = std::ranges::any_of(chain, [&](const std::string& earlier) {
    std::error_code ignored;
    return fs::equivalent(earlier, base, ignored);
  });
  chain.push_back(base);
  if (cycle) return extends->Error("makes a cycle: " + absl::StrJoin(chain, " -> "));
  if (chain.size() > kLongestChain) {
    return extends->Error(
        absl::StrCat("makes a chain longer than the limit of ", kLongestChain, " files"));
  }
  UELU_ASSIGN_OR_RETURN(Node merged, ReadChain(std::move(chain)));
  Extend(merged, std::move(root));
  return merged;
}

}  // namespace

void Extend(Node& base, Node over) {
  ForgetRedefinedActivations(over, base);
  const Node* ours = over.Find("experiments");
  const auto theirs = std::ranges::find(base.children, "experiments", &Node::key);
  if (ours != nullptr && theirs != base.children.end()) {
    for (Node& experiment : theirs->children) {
      if (const Node* later = ours->Find(experiment.key)) ForgetWhatIsSetAnew(*later, experiment);
    }
  }
  base.Merge(std::move(over));
}

absl::StatusOr<Node> ReadTomlFile(const fs::path& file) { return ReadChain({file}); }

}  // namespace uelu::host
