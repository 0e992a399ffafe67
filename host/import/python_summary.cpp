#include "host/import/python_summary.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <nlohmann/json.hpp>

#include "sdk/base/status.hpp"
#include "sdk/base/text_file.hpp"

namespace uelu::host {
namespace {

void AddSetting(const std::string& name, const nlohmann::json& value, Settings& settings) {
  if (value.is_boolean()) settings.Set(Value::Bool(name, value.get<bool>()));
  if (value.is_number_integer()) settings.Set(Value::Integer(name, value.get<std::int64_t>()));
  if (value.is_number_float()) settings.Set(Value::Number(name, value.get<double>()));
  if (value.is_string()) settings.Set(Value::Text(name, value.get<std::string>()));
}

PythonSummary Interpret(const nlohmann::json& json) {
  const nlohmann::json& config = json.at("config");
  PythonSummary summary{.activations = config.value("activations", std::vector<std::string>()),
                        .seeds = config.value("seeds", std::vector<std::int64_t>()),
                        .label = json.value("label", "")};
  for (std::string& name : summary.activations) absl::AsciiStrToLower(&name);
  if (config.contains("seed") && !config["seed"].is_null())
    summary.seeds = {config["seed"].get<std::int64_t>()};
  for (const auto& [name, value] : config.items()) AddSetting(name, value, summary.settings);

  if (json.contains("data")) {
    summary.dataset = {json["data"].value("fingerprint", ""),
                       json["data"].value("description", "")};
  }
  if (!json.contains("arms")) return summary;
  for (const auto& [name, arm] : json["arms"].items()) {
    PythonSummary::ArmDetails& details = summary.arms[absl::AsciiStrToLower(name)];
    details.label = arm.value("label", name);
    for (const auto& [parameter, value] : arm.at("parameters").items()) {
      if (value.is_number()) details.parameters[parameter] = value.get<double>();
    }
  }
  return summary;
}

}  // namespace

absl::StatusOr<PythonSummary> ReadPythonSummary(const std::filesystem::path& path) {
  UELU_ASSIGN_OR_RETURN(std::string text, ReadTextFile(path));
  // Python writes NaN and Infinity for a run that diverged, though they are not JSON.
  absl::StrReplaceAll({{": NaN", ": null"}, {": Infinity", ": null"}, {": -Infinity", ": null"}},
                      &text);
  try {
    return Interpret(nlohmann::json::parse(text, nullptr, true, /*ignore_comments=*/true));
  } catch (const nlohmann::json::exception& error) {
    const std::string_view cause = error.what();
    return Invalid(path.string(), ": ", cause.substr(cause.find("] ") + 2, 200),
                   "; restore the file, or delete it to report without the settings");
  }
}

}  // namespace uelu::host
