#include "sdk/formula/text/learned.hpp"

#include "sdk/base/status.hpp"
#include "sdk/formula/graph/check.hpp"
#include "sdk/formula/text/json.hpp"

namespace uelu::formula {

std::string Learned::Serialise() const {
  Json json = {{"sites", Json::array()}, {"graph", formula}};
  for (const SiteValues& site : sites) {
    Json& values = json["sites"].emplace_back(Json::object());
    for (std::size_t i = 0; i < site.size(); ++i) {
      Json list = Json::array();
      for (const float value : site[i]) list.push_back(NumberToJson(value));
      values[formula.parameters[i].name] = list.size() == 1 ? list[0] : list;
    }
  }
  return json.dump();
}

absl::StatusOr<Learned> Learned::Parse(const std::string& text) try {
  const Json json = Json::parse(text);
  Learned learned{json.at("graph").get<Formula>()};
  UELU_RETURN_IF_ERROR(Check(learned.formula));
  for (const Json& values : json.at("sites")) {
    SiteValues& site = learned.sites.emplace_back();
    for (const Parameter& parameter : learned.formula.parameters) {
      const Json& value = values.at(parameter.name);
      std::vector<float>& numbers = site.emplace_back();
      for (const Json& number : value.is_array() && !value.empty() ? value : Json::array({value}))
        numbers.push_back(static_cast<float>(NumberFromJson(number)));
    }
  }
  return learned;
} catch (const std::exception& error) {
  return Invalid("its record of the activation is damaged: ", error.what());
}

}  // namespace uelu::formula
