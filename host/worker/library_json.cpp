#include "host/worker/library_json.hpp"

#include <nlohmann/json.hpp>

namespace uelu {

void to_json(Json& json, const Value& value) { json = Settings{{value}}; }
void from_json(const Json& json, Value& value) { value = json.get<Settings>().values.at(0); }

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Setting, default_value, help, flags, minimum, maximum, choices)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Activation, name, label, aliases, formula, citation)

namespace host {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ExperimentPlugin, name, help, version, settings, schema,
                                   can_evaluate, takes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ReporterPlugin, name, help, settings, live)

void to_json(Json& json, const Library& library) {
  json = {{"abi_version", library.abi_version},
          {"activations", library.activations},
          {"experiments", library.experiments},
          {"reporters", library.reporters}};
}

void from_json(const Json& json, Library& library) {
  library = {json.at("abi_version"), json.at("activations"), json.at("experiments"),
             json.at("reporters")};
}

}  // namespace host
}  // namespace uelu
