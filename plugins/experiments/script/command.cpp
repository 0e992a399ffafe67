#include "plugins/experiments/script/command.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <cstdlib>
#include <span>
#include <utility>

#include "sdk/formula/text/json.hpp"

namespace uelu::script {
namespace {

using Placeholders = std::vector<std::pair<std::string, std::string>>;

Json JsonOf(const Value& value) {
  if (value.type == UELU_TYPE_BOOL) return value.integer != 0;
  if (value.type == UELU_TYPE_INTEGER) return value.integer;
  return value.type == UELU_TYPE_NUMBER ? Json(value.number) : Json(value.text);
}

std::vector<std::string> FilledCommand(const Request& request, Placeholders placeholders) {
  for (const Value& value : OwnSettings(request)) {
    const std::string text = JsonOf(value).is_string() ? value.text : JsonOf(value).dump();
    const char* python_switch = value.integer != 0 ? "True" : "False";
    placeholders.emplace_back("{" + value.name + "}", text);
    placeholders.emplace_back("{" + value.name + ":python}",
                              value.type == UELU_TYPE_BOOL ? python_switch : text);
  }
  std::vector<std::string> words = absl::StrSplit(request.settings.Text("command"), '\n');
  for (std::string& word : std::span(words).subspan(1))
    word = absl::StrReplaceAll(word, placeholders);
  return words;
}

}  // namespace

std::vector<Value> OwnSettings(const Request& request) {
  std::vector<Value> values = request.settings.values;
  std::erase_if(values, [](const Value& value) {
    return value.name == "command" || value.name == "directory" || value.name == "script.metrics";
  });
  return values;
}

std::vector<std::string> MetricNames(const Request& request) {
  return absl::StrSplit(request.settings.Text("script.metrics"), '\n');
}

std::vector<std::string> CommandOf(const Request& request) { return FilledCommand(request, {}); }

std::filesystem::path ProgramOf(const Request& request) {
  const std::string name = CommandOf(request).front();
  return name.find('/') == std::string::npos
             ? FindProgram(name)
             : request.settings.Path("directory") / std::filesystem::path(name);
}

Invocation InvocationOf(const Request& request) {
  Json settings = Json::object();
  for (const Value& value : OwnSettings(request)) settings[value.name] = JsonOf(value);
  const std::vector<std::string> words =
      FilledCommand(request, {{"{seed}", absl::StrCat(request.seed)}, {"{folder}", request.path}});
  Invocation script{.program = ProgramOf(request),
                    .arguments = {words.begin() + 1, words.end()},
                    .directory = request.settings.Path("directory")};

  const char* modules = std::getenv("PYTHONPATH");
  script.environment = {
      {"UELU_SEED", absl::StrCat(request.seed)},
      {"UELU_SETTINGS", settings.dump(-1, ' ', false, Json::error_handler_t::replace)},
      {"UELU_FOLDER", request.path},
      {"UELU_DEVICE", request.device},
      {"UELU_DATA_DIR", request.data_dir},
      {"UELU_DRY_RUN", request.dry_run ? "1" : "0"},
      {"OMP_NUM_THREADS", absl::StrCat(request.threads)},
      {"PYTHONPATH", modules == nullptr ? request.path : absl::StrCat(request.path, ":", modules)},
      {"PYTHONUNBUFFERED", "1"}};
  return script;
}

}  // namespace uelu::script
