// A protocol's files as one tree.
#ifndef UELU_HOST_PROTOCOL_TOML_FILE_HPP_
#define UELU_HOST_PROTOCOL_TOML_FILE_HPP_

#include <absl/status/statusor.h>

#include <filesystem>

#include "host/protocol/node.hpp"

namespace uelu::host {

// Reads the file and the chain of files that it extends, and merges them as Node::Merge does. The
// extending file wins.
absl::StatusOr<Node> ReadTomlFile(const std::filesystem::path& file);

// Lays one protocol's tree over another's, as `extends` does.
void Extend(Node& base, Node over);

}  // namespace uelu::host

#endif  // UELU_HOST_PROTOCOL_TOML_FILE_HPP_
