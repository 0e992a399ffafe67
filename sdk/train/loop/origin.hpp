// What a checkpoint was trained with, in its own metadata.
#ifndef UELU_SDK_TRAIN_LOOP_ORIGIN_HPP_
#define UELU_SDK_TRAIN_LOOP_ORIGIN_HPP_

#include <map>
#include <string>
#include <uelu/host.hpp>
#include <uelu/request.hpp>
#include <vector>

namespace uelu::train {

using Metadata = std::map<std::string, std::string>;

// For people, and never compared: the same formula may be spelt otherwise by a later release.
inline constexpr const char* kFormulaText = "uelu.formula";

// The formula, its parameters and the data: what a checkpoint must be scored with.
Metadata ModelOrigin(const Request& request, const Dataset& dataset);
// Those, with the seed and every setting that is not `declared` as NotIdentity: what it must be
// resumed with.
Metadata RunOrigin(const Request& request, const Dataset& dataset,
                   const std::vector<Setting>& declared);

// Such as "its lr was 0.001, and not 0.002". Empty if they agree on all that both record, so a file
// of release 1 agrees with anything, and a setting that is added later changes nothing.
std::string Disagreement(const Metadata& recorded, const Metadata& wanted);

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LOOP_ORIGIN_HPP_
