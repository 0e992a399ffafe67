// An activation that a protocol writes out, with the keys formula, parameters and regions.
#ifndef UELU_HOST_PROTOCOL_WRITTEN_FORMULA_HPP_
#define UELU_HOST_PROTOCOL_WRITTEN_FORMULA_HPP_

#include <optional>
#include <uelu/formula.hpp>

#include "host/protocol/table_reader.hpp"

namespace uelu::host {

// Empty if the table has no formula, or a fault, which then goes to the reader.
std::optional<Formula> ReadWrittenFormula(TableReader& table);

}  // namespace uelu::host

#endif  // UELU_HOST_PROTOCOL_WRITTEN_FORMULA_HPP_
