// The parts of reading a protocol's entries that protocol.cpp leaves to other files.
#ifndef UELU_HOST_PROTOCOL_ENTRIES_HPP_
#define UELU_HOST_PROTOCOL_ENTRIES_HPP_

#include <optional>
#include <span>
#include <uelu/formula.hpp>

#include "host/protocol/node.hpp"
#include "host/protocol/protocol.hpp"
#include "host/protocol/table_reader.hpp"

namespace uelu::host {

// Gives the entry the formulas that its table writes out, which may call the protocol's earlier
// formulas and the plugins. Faults go to `table`.
void ReadWrittenFormulas(TableReader& table, std::span<const Activation> earlier,
                         std::span<const Activation> plugins, ActivationEntry& entry);

// The values of --formula, as the tree of a protocol that has only those activations.
absl::StatusOr<Node> TypedFormulas(const std::vector<std::string>& texts);

// The keys of an experiment that runs a user's script. Empty if it has none. Faults go to `table`.
std::optional<ScriptKeys> ReadScriptKeys(const Node& node, TableReader& table);

// Each [experiments.NAME] table laid over the one that it extends. An entry keeps its own label,
// aliases and `default`.
absl::StatusOr<std::vector<Node>> WithInherited(const std::vector<Node>& experiments);

// Call this before merging the experiment `over` into `base`. For each setting that `over` sets, it
// removes the `tune` list or `match_output` key of `base`, which would otherwise win.
void ForgetWhatIsSetAnew(const Node& over, Node& base);

}  // namespace uelu::host

#endif  // UELU_HOST_PROTOCOL_ENTRIES_HPP_
