// The file of --formulas, which has a search's candidates, one on each line.
#ifndef UELU_HOST_PLAN_FORMULAS_FILE_HPP_
#define UELU_HOST_PLAN_FORMULAS_FILE_HPP_

#include <absl/status/statusor.h>

#include <filesystem>
#include <vector>

#include "host/catalog/catalog.hpp"
#include "host/protocol/protocol.hpp"
#include "sdk/search/field.hpp"

namespace uelu::host {

// A line is `TEXT` or `NAME = TEXT`, and # starts a comment. One that cannot be read, or that the
// plugin cannot train in that role, is warned of and passed over. InvalidArgument if no formula is
// left.
absl::StatusOr<std::vector<search::Entrant>> ReadFormulasFile(const std::filesystem::path& file,
                                                              const Protocol& protocol,
                                                              const Catalog& catalog,
                                                              const ExperimentPlugin& plugin,
                                                              const std::string& role);

}  // namespace uelu::host

#endif  // UELU_HOST_PLAN_FORMULAS_FILE_HPP_
