#include "plugins/experiments/script/metric_lines.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <uelu/abi.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <set>
#include <sstream>
#include <utility>

#include "sdk/base/files.hpp"
#include "sdk/base/numbers.hpp"

namespace uelu::script {
namespace {

constexpr std::size_t kLongestLine = 1 << 20;

std::optional<Json> TakeStrictObject(std::string& text) try {
  std::istringstream stream(text);
  Json object;
  stream >> object;
  text.erase(0, static_cast<std::size_t>(stream.tellg()));
  return object;
} catch (const Json::exception&) {
  return std::nullopt;
}

// Removes the JSON object that the text starts with. Empty, and no change, if there is none.
std::optional<Json> TakeObject(std::string& text) {
  if (std::optional<Json> object = TakeStrictObject(text)) return object;
  // Python writes NaN and Infinity, which JSON lacks. They become the texts that NumberToJson uses.
  std::string quoted = absl::StrReplaceAll(text, {{": NaN", ":\"nan\""},
                                                  {":NaN", ":\"nan\""},
                                                  {": Infinity", ":\"inf\""},
                                                  {":Infinity", ":\"inf\""},
                                                  {": -Infinity", ":\"-inf\""},
                                                  {":-Infinity", ":\"-inf\""}});
  std::optional<Json> object = TakeStrictObject(quoted);
  if (object) text = quoted;
  return object;
}

// The object's numbers, and texts such as "nan". It leaves out the columns that uelu adds itself.
Row RowOf(const Json& object) {
  static const std::set<std::string> kReservedColumns = {"activation", "seed", "status",
                                                         "data_note", "unstable"};
  Row row;
  for (const auto& [name, value] : object.items()) {
    if (kReservedColumns.contains(name)) continue;
    double number = value.is_number() ? value.get<double>() : 0;
    if (value.is_number() ||
        (value.is_string() && absl::SimpleAtod(value.get<std::string>(), &number)))
      row.emplace_back(name, number);
  }
  return row;
}

std::optional<double> ValueOf(const Row& row, std::string_view name) {
  const auto cell = std::ranges::find(row, name, &Row::value_type::first);
  return cell == row.end() ? std::nullopt : std::optional(cell->second);
}

bool AreEqual(double a, double b, double tolerance = 0) {
  return a == b || (std::isnan(a) && std::isnan(b)) || std::abs(a - b) <= tolerance * std::abs(a);
}

// The key by which the row says how far training is. Empty if it has none.
std::string CounterOf(const Row& row) {
  for (const char* name : {"step", "global_step", "iteration", "iter", "epoch"}) {
    if (std::isfinite(ValueOf(row, name).value_or(NAN))) return name;
  }
  return "";
}

// The number after `'name':` or `"name":`.
std::optional<double> ValueInText(std::string_view text, const std::string& name) {
  for (const char* quote : {"'", "\""}) {
    const std::string key = absl::StrCat(quote, name, quote, ":");
    const std::size_t at = text.find(key);
    if (at == std::string_view::npos) continue;
    std::string_view rest = text.substr(at + key.size());
    rest = rest.substr(0, rest.find_first_of(",})"));
    rest.remove_prefix(rest.rfind('(') + 1);  // as in tensor(0.5)
    double value = 0;
    if (absl::SimpleAtod(absl::StrReplaceAll(rest, {{"'", ""}, {"\"", ""}}), &value)) return value;
  }
  return std::nullopt;
}

}  // namespace

MetricLines::MetricLines(std::filesystem::path journal, std::vector<std::string> watched,
                         const Host& host)
    : journal_path_(std::move(journal)), watched_(std::move(watched)), host_(host) {}

void MetricLines::Add(std::string_view output) {
  arrived_ = std::chrono::duration<double>(std::chrono::steady_clock::now() - began_).count();
  for (const char c : output) {
    const bool ends_line = c == '\n' || c == '\r';
    if (!ends_line) unfinished_ += c;
    if (!ends_line && unfinished_.size() < kLongestLine) continue;
    if (!unfinished_.empty()) AddLine(std::exchange(unfinished_, ""));
    redrawn_ = c == '\r';
  }
}

void MetricLines::AddLine(const std::string& line) {
  constexpr std::size_t kQuoted = 200;
  constexpr int kMostBraces = 256;  // each costs a pass over the line
  ++lines_;
  std::string other;  // the text around the metrics
  std::string rest = line;
  for (int braces = 0; braces < kMostBraces && absl::StrContains(rest, '{'); ++braces) {
    other += rest.substr(0, rest.find('{'));
    rest.erase(0, rest.find('{'));
    const std::string_view before = absl::StripLeadingAsciiWhitespace(other);
    if (const std::optional<Json> object = TakeObject(rest);
        object && HasMetrics(*object, before)) {
      AddObject(*object);
    } else if (object) {
      other += object->dump();
    } else if (before.empty() &&
               absl::StripLeadingAsciiWhitespace(rest.substr(1)).starts_with('"')) {
      throw std::runtime_error(absl::StrCat(
          "line ", lines_, " of the script's output starts as a JSON object, but is not one; ",
          "print it with json.dumps: ", line.substr(0, kQuoted)));
    } else {
      other += '{';
      rest.erase(0, 1);
    }
  }
  other += rest;
  if (absl::StripAsciiWhitespace(other).empty()) return;
  NoteUnparsed(other);
  std::cout << other << '\n' << std::flush;
}

// Whether an object that follows the text `before` on its line holds metrics. After a progress bar,
// it needs a step or a watched metric. After other text, such as a logger's prefix, it needs both,
// and the step must not go back.
bool MetricLines::HasMetrics(const Json& object, std::string_view before) const {
  if (before.empty()) return true;
  const Row row = RowOf(object);
  const std::optional<double> step = ValueOf(row, "step");
  const bool has_watched =
      std::ranges::any_of(watched_, [&](const std::string& name) { return object.contains(name); });
  if (redrawn_ || !absl::StrContains(" \t:=([,", before.back())) return step || has_watched;
  return step >= end_.step && has_watched;
}

void MetricLines::AddObject(const Json& object) {
  if (object == std::exchange(previous_, object)) return;  // as when every rank prints the mean
  const Row row = RowOf(object);
  RequireOneValue(row);
  for (const auto& [name, value] : row) unparsed_.erase(name);
  if (const std::string counter = CounterOf(row); !counter.empty())
    timer_.Note(counter, {*ValueOf(row, counter), arrived_});
  if (const std::optional<double> step = ValueOf(row, "step")) {
    ReplayJournal(*step);
    AddToCurve(object);
    host_.Progress("training", "step", std::llround(std::isfinite(*step) ? *step : 0), 0);
  } else {
    for (const auto& [name, value] : row) final_[name] = value;
    NoteCount(row);
    ForgetNulls(object);
  }
}

// Tracks how far a script has come if it counts by a key such as "epoch", and not by "step".
void MetricLines::NoteCount(const Row& row) {
  if (!ValueOf(row, watched_.front())) return;
  const std::string counter = CounterOf(row);
  const std::optional<double> count = ValueOf(row, counter);
  const std::optional<double> before = std::exchange(last_count_, count);
  counted_end_.reset();
  if (before && count > before) counted_end_ = {*count, *before, counter};
}

// Throws if a watched metric has two values for one step, since the last process to print would
// then decide. The last step is an exception, as a script may evaluate again after its loop.
void MetricLines::RequireOneValue(const Row& row) {
  const std::string counter = CounterOf(row);
  const double count = ValueOf(row, counter).value_or(0);
  const std::string earlier_fault = second_value_;
  for (const std::string& name : watched_) {
    const std::optional<double> value = ValueOf(row, name);
    if (!value) continue;
    if (!counter.empty() && !earlier_fault.empty()) throw std::runtime_error(earlier_fault);
    const double first = printed_.try_emplace({name, counter, count}, *value).first->second;
    if (AreEqual(first, *value)) continue;
    second_value_ = absl::StrCat(
        counter.empty() ? "the final line" : absl::StrCat(counter, " ", FormatNumber(count)),
        " has two values of ", name, ", ", FormatNumber(first), " and ", FormatNumber(*value),
        "; print from one process only, and give each evaluation its own \"step\"");
    const bool is_latest = !counter.empty() && count == end_.step && end_.step_before > 0;
    if (!is_latest) throw std::runtime_error(second_value_);
  }
}

void MetricLines::AddToCurve(const Json& object) {
  const Row row = RowOf(object);
  journal_ << object.dump() << '\n' << std::flush;
  host_.RecordRow(UELU_TABLE_CURVE, row);
  for (const auto& [name, value] : row) latest_[name] = value;
  const double step = *ValueOf(row, "step");
  if (ValueOf(row, watched_.front()) && step != end_.step) end_ = {step, end_.step};
  ForgetNulls(object);
}

// Some libraries write NaN as null, so an earlier value must not stand in for it.
void MetricLines::ForgetNulls(const Json& object) {
  for (const auto& [name, value] : object.items()) {
    if (!value.is_null()) continue;
    latest_.erase(name);
    final_.erase(name);
  }
}

void MetricLines::NoteUnparsed(std::string_view text) {
  for (const std::string& name : watched_) {
    if (const std::optional<double> value = ValueInText(text, name))
      unparsed_[name] = {lines_, *value};
  }
}

void MetricLines::ReplayJournal(double step) {
  if (journal_.is_open()) return;
  std::istringstream earlier(ReadFile(journal_path_).value_or(""));
  journal_.open(journal_path_, std::ios::trunc);
  for (std::string line; std::getline(earlier, line);) {
    const std::optional<Json> object = TakeObject(line);
    if (object && ValueOf(RowOf(*object), "step").value_or(NAN) < step) AddToCurve(*object);
  }
}

std::optional<CurveEnd> MetricLines::Finish() {
  constexpr double kRounding = 1e-3;  // of a logger that repeats the value
  Add("\n");
  ReplayJournal(INFINITY);
  for (const auto& [name, unparsed] : unparsed_) {
    if (final_.contains(name) ||
        (latest_.contains(name) && AreEqual(latest_.at(name), unparsed.value, kRounding)))
      continue;
    throw std::runtime_error(absl::StrCat("the script last gave ", name, " on line ", unparsed.line,
                                          " of its output, which is not a JSON object; print it "
                                          "with json.dumps, on a line of its own"));
  }
  // A training loss that ends as NaN means divergence, even if a final line gives an earlier value.
  for (const char* name : {"loss", "train_loss", "train/loss", "training_loss"}) {
    if (latest_.contains(name) && !std::isfinite(latest_.at(name)))
      throw Diverged(absl::StrCat(name, " is ", FormatNumber(latest_.at(name))));
  }
  const bool ends_on_curve =
      !final_.contains(watched_.front()) && latest_.contains(watched_.front());
  const bool times_itself = latest_.contains("seconds") || latest_.contains("total_seconds") ||
                            final_.contains("total_seconds");
  if (const std::optional<double> seconds = timer_.SecondsPerStep(); seconds && !times_itself)
    host_.RecordFact(UELU_FACT_STEP_SECONDS, FormatNumber(*seconds));
  latest_.erase("step");  // it is not a metric
  final_.merge(latest_);
  host_.RecordRow(UELU_TABLE_FINAL, {final_.begin(), final_.end()});
  return ends_on_curve ? end_ : counted_end_;
}

}  // namespace uelu::script
