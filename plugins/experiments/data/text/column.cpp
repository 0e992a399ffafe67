#include "plugins/experiments/data/text/column.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>

#include "sdk/base/status.hpp"

namespace uelu::data {

absl::StatusOr<int> ChooseColumn(const std::vector<Column>& columns, const TextOptions& options) {
  const std::string wanted = options.WantedColumn();
  const auto is_named = [&](const Column& column) {
    return absl::EqualsIgnoreCase(absl::StripAsciiWhitespace(column.name), wanted);
  };
  auto chosen = std::ranges::find_if(
      columns, [&](const Column& column) { return column.holds_text && column.name == wanted; });
  if (chosen == columns.end()) {
    chosen = std::ranges::find_if(
        columns, [&](const Column& column) { return column.holds_text && is_named(column); });
  }
  if (chosen != columns.end()) return static_cast<int>(chosen - columns.begin());

  const std::string cause = std::ranges::any_of(columns, is_named)
                                ? absl::StrCat("the column \"", wanted, "\" holds no text")
                                : absl::StrCat("no column is named \"", wanted, "\"");
  if (options.column.empty() && std::ranges::count_if(columns, &Column::holds_text) == 1) {
    chosen = std::ranges::find_if(columns, &Column::holds_text);
    options.notice(absl::StrCat(cause, ", so the text is taken from \"", chosen->name, "\""));
    return static_cast<int>(chosen - columns.begin());
  }
  const auto name = [](std::string* out, const Column& column) { *out += column.name; };
  return Invalid(cause, " (the file has ", absl::StrJoin(columns, ", ", name),
                 "); choose one with text_column");
}

}  // namespace uelu::data
