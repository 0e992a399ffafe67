// What the host and the reporters know of the setting `precision` of our own training loop.
#ifndef UELU_SDK_BASE_PRECISION_HPP_
#define UELU_SDK_BASE_PRECISION_HPP_

#include <algorithm>
#include <array>
#include <string>
#include <uelu/setting.hpp>

namespace uelu {

inline constexpr const char* kPrecision = "precision";

// The fact that says which tensors a bf16 run rounded, and its two values. Runs now record the
// first, and sdk/train/layers/operations.hpp describes that rounding. The second appears only in
// the output of earlier releases.
inline constexpr const char* kRoundingFact = "bf16_rounding";
inline constexpr const char* kRoundsActivations = "activations";
inline constexpr const char* kRoundsOnlyFactors = "only linear layers' factors";

// Whether these are the settings of a shipped experiment, or of one that is built on the toolkit.
// A script or any other plugin may have a `precision` that means something else.
inline bool UsesOurTrainingLoop(const Settings& settings) {
  const auto has = [&](const char* name) { return settings.Find(name) != nullptr; };
  return std::ranges::all_of(std::array{kPrecision, "kernels", "region_batches"}, has) &&
         !(has("command") && has("directory"));
}

// Such as "float32" or "bf16". Empty for any other training loop than ours.
inline std::string PrecisionOf(const Settings& settings) {
  return UsesOurTrainingLoop(settings) ? settings.Find(kPrecision)->text : "";
}

}  // namespace uelu

#endif  // UELU_SDK_BASE_PRECISION_HPP_
