// Rows for a run's tables. Each role has tables of its own.
#ifndef UELU_SDK_TRAIN_PROBES_TABLE_ROWS_HPP_
#define UELU_SDK_TRAIN_PROBES_TABLE_ROWS_HPP_

#include <string>
#include <uelu/host.hpp>
#include <utility>
#include <vector>

namespace uelu::train {

using TableRows = std::vector<std::pair<std::string, Row>>;  // each with its table's name

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_PROBES_TABLE_ROWS_HPP_
