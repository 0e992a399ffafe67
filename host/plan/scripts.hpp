// Experiments whose settings and metrics the protocol declares, and not the plugin.
#ifndef UELU_HOST_PLAN_SCRIPTS_HPP_
#define UELU_HOST_PLAN_SCRIPTS_HPP_

#include "host/catalog/catalog.hpp"
#include "host/protocol/protocol.hpp"

namespace uelu::host {

// Fills in Catalog::by_entry. Each setting that an entry gives, tunes or has on its ladder is
// declared with the type of its values.
absl::Status DeclareScripts(const Protocol& protocol, Catalog& catalog);

}  // namespace uelu::host

#endif  // UELU_HOST_PLAN_SCRIPTS_HPP_
