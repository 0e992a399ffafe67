// A row of named values, which can be written as CSV and as JSON.
#ifndef UELU_PLUGINS_REPORTERS_PAPER_RECORD_HPP_
#define UELU_PLUGINS_REPORTERS_PAPER_RECORD_HPP_

#include <concepts>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "plugins/reporters/analysis/search.hpp"
#include "plugins/reporters/paper/csv.hpp"

namespace uelu::reporters {

// An empty text means "does not apply": an empty cell in the CSV, and null in JSON.
using Field = std::variant<std::string, bool, std::int64_t, double>;

inline Field FieldOf(std::string_view text) { return std::string(text); }
inline Field FieldOf(double number) { return number; }
inline Field FieldOf(bool flag) { return flag; }
Field FieldOf(std::integral auto count) { return static_cast<std::int64_t>(count); }
template <typename T>
Field FieldOf(const std::optional<T>& value) {
  return value ? FieldOf(*value) : Field();
}

struct Record {
  std::vector<std::string> names;
  std::vector<Field> fields;

  void Add(std::string name, const auto& value) {
    names.push_back(std::move(name));
    fields.push_back(FieldOf(value));
  }
  // Adds a member of something that may be absent.
  template <typename T, typename Member>
  void Add(std::string name, const std::optional<T>& whole, Member T::* member) {
    Add(std::move(name), whole ? std::optional((*whole).*member) : std::nullopt);
  }
  void AddEnds(const std::string& prefix, const std::optional<statistics::Interval>& interval) {
    Add(prefix + "_low", interval, &statistics::Interval::low);
    Add(prefix + "_high", interval, &statistics::Interval::high);
  }
  void AddEstimate(const std::string& name, const std::optional<statistics::Estimate>& estimate) {
    Add(name, estimate, &statistics::Estimate::value);
    AddEnds(name, estimate ? std::optional(estimate->interval) : std::nullopt);
  }
  void AddLeftOut(const std::string& prefix, const LeftOut& left_out) {
    Add(prefix + "diverged", left_out.diverged);
    Add(prefix + "failed", left_out.failed);
    Add(prefix + "missing", left_out.missing);
  }

  void WriteTo(CsvWriter& csv) const {
    for (const Field& field : fields) std::visit([&](const auto& value) { csv.Add(value); }, field);
    csv.EndRow();
  }

  nlohmann::ordered_json ToJson() const {
    using nlohmann::ordered_json;
    const auto to_json = [](const auto& value) { return ordered_json(value); };
    ordered_json object = ordered_json::object();
    for (std::size_t i = 0; i < names.size(); ++i)
      object[names[i]] = fields[i] == Field() ? ordered_json() : std::visit(to_json, fields[i]);
    return object;
  }
};

// The "search" object of comparisons.json.
nlohmann::ordered_json SearchJson(const SearchReport& search);

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_PAPER_RECORD_HPP_
