// Writing a CSV file, row by row.
#ifndef UELU_PLUGINS_REPORTERS_PAPER_CSV_HPP_
#define UELU_PLUGINS_REPORTERS_PAPER_CSV_HPP_

#include <concepts>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plugins/reporters/output/text.hpp"
#include "sdk/base/numbers.hpp"

namespace uelu::reporters {

class CsvWriter {
 public:
  explicit CsvWriter(const std::vector<std::string>& header) {
    for (const std::string& column : header) Add(column);
    EndRow();
  }

  // Adds a cell for each value. A bool is 0 or 1, and an empty std::optional is an empty cell.
  void Add(const auto&... values) { ((text_ += Cell(values) + ','), ...); }
  void EndRow() { text_.back() = '\n'; }
  std::string Finish() && { return std::move(text_); }

 private:
  static std::string Cell(std::string_view text) { return EscapeCsv(text); }
  static std::string Cell(double number) { return FormatNumber(number); }
  static std::string Cell(std::integral auto number) { return std::to_string(number); }
  template <typename T>
  static std::string Cell(const std::optional<T>& value) {
    return value ? Cell(*value) : "";
  }

  std::string text_;
};

// The value if it applies, and otherwise an empty cell.
template <typename T>
std::optional<T> CellIf(bool applies, T value) {
  return applies ? std::optional(value) : std::nullopt;
}

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_PAPER_CSV_HPP_
