// A value from a protocol or the command line, with the place that a message should name.
#ifndef UELU_HOST_PROTOCOL_NODE_HPP_
#define UELU_HOST_PROTOCOL_NODE_HPP_

#include <absl/status/status.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace uelu::host {

struct Node {
  // kTyped is text from the command line, whose type depends on the setting that it is for.
  enum class Kind { kBool, kInteger, kNumber, kText, kDate, kList, kTable, kTyped };

  Kind kind = Kind::kTable;
  std::string key{};
  std::string place{};           // such as "mine.toml:12: experiments.mixer.settings.lr"
  std::filesystem::path file{};  // absolute; empty for the command line
  std::int64_t integer = 0;      // a bool's too
  double number = 0;
  std::string text{};
  std::vector<Node> children{};  // in the file's order
  std::vector<Node> replaced{};  // for a list, the single value that it replaced, if any

  static Node Typed(std::string key, std::string text, std::string place) {
    return {.kind = Kind::kTyped,
            .key = std::move(key),
            .place = std::move(place),
            .text = std::move(text)};
  }

  // Null if there is none.
  const Node* Find(std::string_view child) const;

  // Merges `over` into this node: tables merge key by key, and any other value is replaced.
  void Merge(Node over);

  // An InvalidArgument error whose message is the place, a space, and `complaint`.
  absl::Status Error(std::string_view complaint) const;
  // An Error that says what was wanted, and what is here.
  absl::Status MustBe(std::string_view wanted) const;

  // The text as an absolute path: relative to the file, or else to the working directory.
  std::filesystem::path AsPath() const;
};

// Absolute and without "." parts, with a leading "~/" read as the home folder. An empty `base` is
// the working directory.
std::filesystem::path AbsolutePath(const std::string& text, const std::filesystem::path& base = {});

}  // namespace uelu::host

#endif  // UELU_HOST_PROTOCOL_NODE_HPP_
