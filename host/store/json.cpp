#include "host/store/json.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <utility>

namespace uelu {
namespace {

// The type shows in the JSON: 1 is an integer, 1.0 a number, and {"path": ...} a path.
Json ValueToJson(const Value& value) {
  switch (value.type) {
    case UELU_TYPE_BOOL:
      return value.integer != 0;
    case UELU_TYPE_INTEGER:
      return value.integer;
    case UELU_TYPE_NUMBER:
      if (std::isfinite(value.number)) return value.number;
      return {{"number", NumberToJson(value.number)}};
    case UELU_TYPE_TEXT:
      return value.text;
    case UELU_TYPE_PATH:
      return {{"path", value.text}};
    default:
      throw std::invalid_argument("the setting \"" + value.name + "\" has an unknown type");
  }
}

Value ValueFromJson(const std::string& name, const Json& json) {
  if (json.is_boolean()) return Value::Bool(name, json);
  if (json.is_number_integer()) return Value::Integer(name, json);
  if (json.is_number()) return Value::Number(name, json);
  if (json.is_string()) return Value::Text(name, json);
  if (json.contains("number")) return Value::Number(name, NumberFromJson(json.at("number")));
  return Value::Path(name, json.at("path"));
}

// A list of plain values stays on one line, which keeps tables readable and small.
void AppendPretty(const Json& json, std::size_t depth, std::string& text) {
  const auto plain = [](const Json& item) { return item.is_primitive(); };
  if (json.is_primitive() || json.empty() ||
      (json.is_array() && std::all_of(json.begin(), json.end(), plain))) {
    text += CompactJson(json);
    return;
  }
  text += json.is_array() ? '[' : '{';
  for (auto item = json.begin(); item != json.end(); ++item) {
    text += item == json.begin() ? "\n" : ",\n";
    text.append(2 * depth + 2, ' ');
    if (json.is_object()) text += CompactJson(item.key()) + ": ";
    AppendPretty(*item, depth + 1, text);
  }
  text += '\n';
  text.append(2 * depth, ' ');
  text += json.is_array() ? ']' : '}';
}

}  // namespace

std::string CompactJson(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string PrettyJson(const Json& json) {
  std::string text;
  AppendPretty(json, 0, text);
  return text + '\n';
}

void to_json(Json& json, const Value& value) { json = Settings{{value}}; }

void from_json(const Json& json, Value& value) { value = json.get<Settings>().values.at(0); }

void to_json(Json& json, const Settings& settings) {
  json = Json::object();
  for (const Value& value : settings.values) json[value.name] = ValueToJson(value);
}

void from_json(const Json& json, Settings& settings) {
  for (const auto& [name, value] : json.get_ref<const Json::object_t&>()) {
    settings.values.push_back(ValueFromJson(name, value));
  }
}

void to_json(Json& json, const Table& table) {
  Json rows = Json::array();
  for (std::size_t cell = 0; cell < table.values.size(); ++cell) {
    if (cell % table.columns.size() == 0) rows.push_back(Json::array());
    rows.back().push_back(table.present[cell] != 0 ? NumberToJson(table.values[cell]) : Json());
  }
  json = {{"name", table.name}, {"columns", table.columns}, {"rows", std::move(rows)}};
}

void from_json(const Json& json, Table& table) {
  table = {json.at("name"), json.at("columns")};
  for (const Json& row : json.at("rows")) {
    if (!row.is_array() || row.size() != table.columns.size()) {
      throw std::invalid_argument("a row of the table \"" + table.name + "\" has another length");
    }
    for (const Json& cell : row) {
      table.values.push_back(cell.is_null() ? 0 : NumberFromJson(cell));
      table.present.push_back(cell.is_null() ? 0 : 1);
    }
  }
}

}  // namespace uelu
