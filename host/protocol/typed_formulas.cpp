// The values of --formula.
#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>

#include "host/protocol/entries.hpp"
#include "host/terminal/console.hpp"
#include "sdk/base/status.hpp"
#include "sdk/base/suggest.hpp"
#include "sdk/formula/graph/roles.hpp"

namespace uelu::host {
namespace {

// A name may have dots of its own, so a formula whose role is misspelt would go into the MLP.
absl::Status CheckMeansTheMlp(const std::string& name, const Node& written) {
  const std::size_t dot = name.rfind('.');
  const std::string last = name.substr(dot + 1);
  const std::vector<std::string> roles = formula::RoleNames();
  if (const std::string hint = DidYouMean(last, roles); dot != std::string::npos && !hint.empty())
    return Invalid(written.place, ": there is no role \"", last, "\"", hint);
  const bool looks_like_a_role = dot == std::string::npos
                                     ? last != UELU_ROLE_MLP && formula::FindRole(last) != nullptr
                                     : std::ranges::none_of(last, absl::ascii_isdigit);
  if (looks_like_a_role) {
    Warn(absl::StrCat(
        written.place,
        " is an MLP's activation of that name; for another place, write NAME.ROLE=TEXT, "
        "where the roles are ",
        absl::StrJoin(roles, ", ")));
  }
  return absl::OkStatus();
}

}  // namespace

std::pair<std::string, std::string> NameAndKeyOf(const std::string& typed) {
  const std::string name(absl::StripAsciiWhitespace(typed.substr(0, typed.find('='))));
  const std::size_t dot = name.rfind('.');
  const std::string role = dot == std::string::npos ? "" : name.substr(dot + 1);
  if (formula::FindRole(role) == nullptr) return {name, "formula"};
  return {name.substr(0, dot), role == UELU_ROLE_MLP ? "formula" : role};
}

absl::StatusOr<Node> TypedFormulas(const std::vector<std::string>& texts) {
  Node activations{.key = "activations", .place = "--formula"};
  for (const std::string& text : texts) {
    const std::size_t equals = text.find('=');
    const auto [name, key] = NameAndKeyOf(text);
    if (equals == std::string::npos || name.empty() ||
        name.find_first_of("(<>*") != std::string::npos)
      return Invalid("--formula takes NAME=TEXT, as in 'mine=z * sigmoid(2 * z)', not \"", text,
                     "\"");
    const bool is_mlp = key == "formula";
    const Node written{.kind = Node::Kind::kText,
                       .key = key,
                       .place = absl::StrCat("--formula ", name, is_mlp ? "" : "." + key),
                       .text = text.substr(equals + 1)};
    if (is_mlp) UELU_RETURN_IF_ERROR(CheckMeansTheMlp(name, written));
    auto entry = std::ranges::find(activations.children, name, &Node::key);
    if (entry == activations.children.end()) {
      entry = activations.children.insert(
          entry, {.key = name, .place = "--formula " + name, .file = "--formula"});
      entry->children = {{.kind = Node::Kind::kBool, .key = "default", .integer = 1}};
    }
    if (entry->Find(key) != nullptr) return written.Error("is given twice");
    entry->children.push_back(written);
  }
  return Node{.children = {std::move(activations)}};
}

}  // namespace uelu::host
