#include "host/executor/missing_metric.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <cstddef>
#include <nlohmann/json.hpp>
#include <vector>

#include "host/store/json.hpp"

namespace uelu::host {
namespace {

// Whether Python takes it as the name of an argument, which "eval/loss" is not.
bool IsArgumentName(const std::string& name) {
  const auto fits = [](char c) { return absl::ascii_isalnum(c) || c == '_'; };
  return !name.empty() && !absl::ascii_isdigit(name.front()) && std::ranges::all_of(name, fits);
}

}  // namespace

std::string HowToPrintMetric(const std::string& metric, const RunResult& run) {
  constexpr std::size_t kMostNames = 8;
  const Table* final_row = run.Find(UELU_TABLE_FINAL);
  std::vector<std::string> printed;
  if (final_row != nullptr) printed = final_row->columns;
  if (printed.size() > kMostNames) {
    printed.resize(kMostNames);
    printed.back() = "and more";
  }
  const std::string cell = CompactJson(Json(metric)) + ": 1.9";
  return absl::StrCat(
      printed.empty() ? "" : absl::StrCat(" (it printed ", absl::StrJoin(printed, ", "), ")"),
      "; print a line such as {\"step\": 100, ", cell,
      "} to standard output or, in Python, use `from uelu_activation import report` and "
      "`report(step=100, ",
      IsArgumentName(metric) ? metric + "=1.9" : absl::StrCat("**{", cell, "}"), ")`");
}

}  // namespace uelu::host
