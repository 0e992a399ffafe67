#include "plugins/experiments/script/metric_lines.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <uelu/abi.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <iostream>
#include <set>
#include <sstream>
#include <utility>

#include "sdk/base/files.hpp"
#include "sdk/formula/json.hpp"

namespace uelu::script {
namespace {

constexpr std::size_t kLongestLine = 1 << 20;

// Discarded if the line is no JSON.
Json ParseLine(const std::string& line) {
  if (Json::accept(line)) return Json::parse(line);
  // Python writes these three, which JSON lacks.
  return Json::parse(absl::StrReplaceAll(line, {{": NaN", ":\"nan\""},
                                                {":NaN", ":\"nan\""},
                                                {": Infinity", ":\"inf\""},
                                                {":Infinity", ":\"inf\""},
                                                {": -Infinity", ":\"-inf\""},
                                                {":-Infinity", ":\"-inf\""}}),
                     nullptr, /*allow_exceptions=*/false);
}

// It passes over values that are not numbers, and the columns that uelu adds itself. Empty if the
// line is no JSON object.
std::optional<Row> RowOf(const std::string& line) {
  static const std::set<std::string> kOurs = {"activation", "seed", "status", "data_note",
                                              "unstable"};
  const Json json = ParseLine(line);
  if (!json.is_object()) return std::nullopt;
  Row row;
  for (const auto& [name, value] : json.items()) {
    if (kOurs.contains(name)) continue;
    double number = value.is_number() ? value.get<double>() : 0;
    if (value.is_number() ||
        (value.is_string() && absl::SimpleAtod(value.get<std::string>(), &number)))
      row.emplace_back(name, number);
  }
  return row;
}

std::optional<double> StepOf(const Row& row) {
  const auto step = std::ranges::find(row, "step", [](const auto& cell) { return cell.first; });
  return step == row.end() ? std::nullopt : std::optional(step->second);
}

}  // namespace

MetricLines::MetricLines(std::filesystem::path journal, const Host& host)
    : journal_(std::move(journal)), host_(host) {}

void MetricLines::Add(std::string_view output) {
  for (const char c : output) {
    // A progress bar ends its lines with a carriage return.
    if (c != '\n' && c != '\r' && unfinished_.size() < kLongestLine) {
      unfinished_ += c;
    } else if (!unfinished_.empty()) {
      AddLine(std::exchange(unfinished_, ""));
    }
  }
}

void MetricLines::AddLine(const std::string& line) {
  constexpr std::size_t kQuoted = 200;
  ++lines_;
  if (!absl::StripLeadingAsciiWhitespace(line).starts_with('{')) {
    std::cout << line << '\n' << std::flush;
    return;
  }
  const std::optional<Row> row = RowOf(line);
  if (!row) {
    throw std::runtime_error(absl::StrCat(
        "line ", lines_, " of the script's output starts with \"{\", but is not a JSON object; ",
        "print it with json.dumps: ", line.substr(0, kQuoted)));
  }
  if (const std::optional<double> step = StepOf(*row)) {
    Replay(*step);
    AddToCurve(line, *row);
    host_.Progress("training", "step", std::llround(std::isfinite(*step) ? *step : 0), 0);
  } else {
    for (const auto& [name, value] : *row) final_[name] = value;
  }
  // Some libraries write NaN as null, so an earlier value must not stand in for it.
  const Json json = ParseLine(line);
  for (const auto& [name, value] : json.items()) {
    if (!value.is_null()) continue;
    latest_.erase(name);
    final_.erase(name);
  }
}

void MetricLines::AddToCurve(const std::string& line, const Row& row) {
  std::ofstream(journal_, std::ios::app) << line << '\n';
  host_.RecordRow(UELU_TABLE_CURVE, row);
  for (const auto& [name, value] : row) latest_[name] = value;
}

void MetricLines::Replay(double step) {
  if (std::exchange(replayed_, true)) return;
  std::istringstream earlier(ReadFile(journal_).value_or(""));
  std::ofstream(journal_, std::ios::trunc).close();
  for (std::string line; std::getline(earlier, line);) {
    if (const std::optional<Row> row = RowOf(line); row && StepOf(*row) < step)
      AddToCurve(line, *row);
  }
}

void MetricLines::Finish() {
  Add("\n");
  Replay(INFINITY);
  latest_.erase("step");
  final_.merge(latest_);
  host_.RecordRow(UELU_TABLE_FINAL, {final_.begin(), final_.end()});
}

}  // namespace uelu::script
