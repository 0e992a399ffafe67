// The report's CSV files. The Python study's columns come first, under its names.
#ifndef UELU_PLUGINS_REPORTERS_PAPER_CSV_HPP_
#define UELU_PLUGINS_REPORTERS_PAPER_CSV_HPP_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plugins/reporters/analysis/study.hpp"

namespace uelu::reporters {

class CsvWriter {
 public:
  explicit CsvWriter(const std::vector<std::string>& header);

  CsvWriter& Text(std::string_view text);
  CsvWriter& Number(std::optional<double> value);  // an empty cell for none
  CsvWriter& Integer(std::optional<std::int64_t> value);
  CsvWriter& Counts(const LeftOut& left_out);  // diverged, failed, missing
  void EndRow();

  std::string Finish() && { return std::move(text_); }

 private:
  CsvWriter& Cell(std::string_view cell);

  std::string text_;
  bool in_row_ = false;
};

std::string AggregateCsv(const StudyReport& study);
std::string ComparisonsCsv(const StudyReport& study);

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_PAPER_CSV_HPP_
