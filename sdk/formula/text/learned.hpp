// An activation as training left it, in the metadata of a checkpoint.
#ifndef UELU_SDK_FORMULA_TEXT_LEARNED_HPP_
#define UELU_SDK_FORMULA_TEXT_LEARNED_HPP_

#include <absl/status/statusor.h>

#include <string>
#include <string_view>
#include <uelu/formula.hpp>
#include <vector>

namespace uelu::formula {

// For each parameter, its one value, or one for each channel. A bounded parameter has its value
// here, and not its unconstrained weight.
using SiteValues = std::vector<std::vector<float>>;

struct Learned {
  // "uelu.activation" for the MLP's formula, and such as "uelu.activation.norm" for another role's.
  static std::string MetadataKey(std::string_view role) {
    return "uelu.activation" + (role == UELU_ROLE_MLP ? "" : "." + std::string(role));
  }

  Formula formula;
  std::vector<SiteValues> sites{};  // in depth order

  // JSON: "graph" is the formula, and "sites" has an object of values by name for each site.
  std::string Serialise() const;
  static absl::StatusOr<Learned> Parse(const std::string& text);
};

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_TEXT_LEARNED_HPP_
