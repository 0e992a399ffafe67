// Kinds of setting that the models and tasks share. The upper bounds are far above any use, and
// keep the products of sizes within 64 bits.
#ifndef UELU_PLUGINS_EXPERIMENTS_SIZES_HPP_
#define UELU_PLUGINS_EXPERIMENTS_SIZES_HPP_

#include <uelu/abi/ext/settled.h>

#include <cstdint>
#include <string>
#include <uelu/host.hpp>
#include <uelu/setting.hpp>
#include <utility>
#include <vector>

namespace uelu::experiments {

inline Setting Size(std::string name, std::int64_t value, std::string help) {
  return Setting::Integer(std::move(name), value, std::move(help)).AtLeast(1).AtMost(1e6);
}

inline Setting Depth(std::string name, std::int64_t value) {
  return Size(std::move(name), value, "Blocks").AtMost(1e4);
}

inline Setting Rate(std::string name, double value, std::string help) {
  return Setting::Number(std::move(name), value, std::move(help)).AtLeast(0).Below(1);
}

inline Setting MatchParameters() {
  return Setting::Bool("match_parameters", true,
                       "Give a gated activation two thirds of each MLP's hidden width");
}

inline Setting GatedWidthSetting() {
  return Setting::Text("gated_width", "auto",
                       "Whether those two thirds are a multiple of 8, as they are in a new study")
      .OneOf({"auto", "aligned", "unaligned"})
      .With(UELU_SETTING_SETTLED_ONCE);
}

inline Setting InitSetting() {
  return Setting::Text("init", "standard",
                       "The model's own first weights; or by fan-in, with zero output projections")
      .OneOf({"standard", "fan_in"});
}

inline Setting QkNormSetting() {
  return Setting::Bool("qk_norm", false, "Divide each head's queries and keys by their RMS");
}

// The same declarations, with other defaults for some.
inline std::vector<Setting> WithDefaults(std::vector<Setting> settings, const Settings& defaults) {
  for (Setting& setting : settings) {
    if (const Value* value = defaults.Find(setting.name())) setting.default_value = *value;
  }
  return settings;
}

inline void RequireMultiple(const Settings& settings, const std::string& name,
                            const std::string& factor) {
  if (settings.Integer(name) % settings.Integer(factor) == 0) return;
  throw BadInput(name + " (" + std::to_string(settings.Integer(name)) + ") must be a multiple of " +
                 factor + " (" + std::to_string(settings.Integer(factor)) + ")");
}

}  // namespace uelu::experiments

#endif  // UELU_PLUGINS_EXPERIMENTS_SIZES_HPP_
