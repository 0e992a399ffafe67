// Reading the keys of an experiment that runs the user's own program.
#ifndef UELU_HOST_PROTOCOL_SCRIPT_KEYS_HPP_
#define UELU_HOST_PROTOCOL_SCRIPT_KEYS_HPP_

#include <optional>

#include "host/protocol/protocol.hpp"
#include "host/protocol/table_reader.hpp"

namespace uelu::host {

// Empty if the entry has none of them. Faults go to `table`.
std::optional<ScriptKeys> ReadScriptKeys(const Node& node, TableReader& table);

}  // namespace uelu::host

#endif  // UELU_HOST_PROTOCOL_SCRIPT_KEYS_HPP_
