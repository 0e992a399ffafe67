#include "sdk/train/loop/origin.hpp"

#include <absl/strings/str_cat.h>

#include "sdk/base/numbers.hpp"
#include "sdk/formula/graph/identity.hpp"
#include "sdk/formula/graph/parameters.hpp"

namespace uelu::train {
namespace {

constexpr std::string_view kOriginPrefix = "uelu.";

void AddValues(const Settings& settings, std::string_view group, Metadata& origin) {
  for (const Value& value : settings.values) {
    if (value.type == UELU_TYPE_PATH) continue;  // the data's fingerprint stands for its files
    origin[absl::StrCat(kOriginPrefix, group, value.name)] =
        value.type == UELU_TYPE_TEXT     ? value.text
        : value.type == UELU_TYPE_NUMBER ? FormatNumber(value.number)
                                         : absl::StrCat(value.integer);
  }
}

}  // namespace

Metadata ModelOrigin(const Request& request, const Dataset& dataset) {
  Metadata origin = {{absl::StrCat(kOriginPrefix, "data"), dataset.fingerprint}};
  if (request.formula.nodes.empty()) return origin;
  origin[absl::StrCat(kOriginPrefix, "formula_hash")] = formula::Hash(request.formula);
  AddValues(Settings::Defaults(formula::ParameterSettings(request.formula)), "parameter.", origin);
  return origin;
}

Metadata RunOrigin(const Request& request, const Dataset& dataset,
                   const std::vector<Setting>& declared) {
  Metadata origin = ModelOrigin(request, dataset);
  origin[absl::StrCat(kOriginPrefix, "seed")] = absl::StrCat(request.seed);
  Settings deciding = request.settings;
  for (const Setting& setting : declared) {
    if ((setting.flags & UELU_SETTING_NOT_IDENTITY) == 0) continue;
    std::erase_if(deciding.values,
                  [&](const Value& value) { return value.name == setting.name(); });
  }
  AddValues(deciding, "setting.", origin);
  return origin;
}

std::string Disagreement(const Metadata& recorded, const Metadata& wanted) {
  for (const auto& [key, value] : wanted) {
    const auto before = recorded.find(key);
    if (before == recorded.end() || before->second == value) continue;
    const std::string name = key.substr(key.rfind('.') + 1);
    if (name == "data")
      return "it was trained on other data, or with another alphabet or tokenizer";
    if (name == "formula_hash") {
      const auto text = recorded.find(kFormulaText);
      return "it was trained with another activation" +
             (text == recorded.end() ? "" : ", " + text->second);
    }
    return absl::StrCat("its ", name, " was ", before->second, ", and not ", value);
  }
  return "";
}

}  // namespace uelu::train
