// The activations that a protocol and the plugins offer together, and the arms that they give.
#ifndef UELU_HOST_PLAN_ARMS_HPP_
#define UELU_HOST_PLAN_ARMS_HPP_

#include <absl/status/statusor.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "host/catalog/catalog.hpp"
#include "host/protocol/protocol.hpp"
#include "host/store/record.hpp"

namespace uelu::host {

struct Offer {
  Activation activation;         // with the parameters as the plugin or the formula gives them
  std::vector<Node> settings{};  // of its [activations.NAME] table
  std::filesystem::path file{};
  std::int64_t order = 0;
  bool by_default = false;
  absl::Status problem{};  // why it cannot be used, such as a plugin that is missing
};

// The protocol's entries in its order, and then the other plugins.
std::vector<Offer> OfferActivations(const Protocol& protocol, const Catalog& catalog);

// By name or alias, in any letter case. NotFound suggests the nearest.
absl::StatusOr<const Offer*> FindOffer(const std::vector<Offer>& offers, std::string_view name);

// One arm with the offer's settings and then `overrides`, of which later ones win. Where settings
// are lists, one arm for each combination of their values.
absl::StatusOr<std::vector<ArmSpec>> ArmsOf(const Offer& offer, const std::vector<Node>& overrides);

}  // namespace uelu::host

#endif  // UELU_HOST_PLAN_ARMS_HPP_
