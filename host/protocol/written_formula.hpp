// An activation that a protocol writes out, with the keys formula, parameters and regions.
#ifndef UELU_HOST_PROTOCOL_WRITTEN_FORMULA_HPP_
#define UELU_HOST_PROTOCOL_WRITTEN_FORMULA_HPP_

#include <optional>
#include <span>
#include <uelu/formula.hpp>

#include "host/protocol/table_reader.hpp"

namespace uelu::host {

// Empty if the table has no formula, or a fault, which then goes to the reader. It may call the
// protocol's earlier formulas, and the plugins.
std::optional<Formula> ReadWrittenFormula(TableReader& table, std::span<const Activation> earlier,
                                          std::span<const Activation> plugins);

}  // namespace uelu::host

#endif  // UELU_HOST_PROTOCOL_WRITTEN_FORMULA_HPP_
