#include "host/store/wall_times.hpp"

#include <absl/strings/str_cat.h>
#include <uelu/abi/ext/wall_times.h>

#include <algorithm>
#include <cmath>
#include <string>

#include "sdk/base/digest.hpp"
#include "sdk/base/numbers.hpp"

namespace uelu::host {
namespace {

// It leaves out `seconds`, which changes when a resumed run repeats the steps since its checkpoint.
std::string ChecksumOfRow(const Row& row) {
  std::string text;
  for (const auto& [column, value] : row) {
    if (column != "seconds") absl::StrAppend(&text, column, " ", FormatNumber(value), " ");
  }
  return Sha256Of(text).substr(0, 8);
}

}  // namespace

void WallTimes::Note(const Row& row, std::string_view axis, double unix_seconds) {
  const auto step = std::ranges::find(row, axis, &Row::value_type::first);
  const std::size_t place = noted_.size();
  if (step == row.end() || !std::isfinite(step->second) || !noted_.insert(step->second).second)
    return;
  const std::string checksum = ChecksumOfRow(row);
  if (place < steps_.size() && steps_[place].checksum == checksum) return;
  steps_.resize(place);
  steps_.push_back({step->second, unix_seconds, checksum});
}

Table WallTimes::ToTable() const {
  Table table{UELU_TABLE_WALL_TIMES};
  for (const Step& step : steps_)
    table.Append({{"step", step.step}, {"unix_seconds", step.unix_seconds}});
  return table;
}

}  // namespace uelu::host
