// Reading a CSV file, whether a script wrote it or a spreadsheet saved it.
#ifndef UELU_HOST_IMPORT_SHEET_HPP_
#define UELU_HOST_IMPORT_SHEET_HPP_

#include <absl/status/statusor.h>

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace uelu::host {

struct SheetRow {
  std::size_t line = 0;            // where it starts, from 1
  std::vector<std::string> cells;  // one for each column, without the spaces around it
};

struct Sheet {
  std::string name;  // for messages
  char separator = ',';
  std::size_t header_line = 0;
  std::vector<std::string> columns{};  // in lower case, with _ for spaces and hyphens
  std::vector<SheetRow> rows{};
  bool ends_in_mid_line = false;  // so its last cell may be cut short

  std::optional<std::size_t> Find(std::string_view column) const;
  // "name:line".
  std::string Place(std::size_t line) const;
  // InvalidArgument, starting with the place.
  absl::Status ErrorAt(std::size_t line, std::string_view problem) const;
};

// The header is the first line that has all the `keys` as columns, with commas, semicolons, tabs
// or bars between them. Lines above it, blank rows, # comments, repeats of the header and columns
// with no name are passed over. A row with too few or too many cells is an error.
absl::StatusOr<Sheet> ParseSheet(const std::string& bytes, const std::string& name,
                                 const std::vector<std::string>& keys);

// '.' or ','. Empty if the sheet's numbers use both, or do not tell.
std::optional<char> DecimalMarkOf(const Sheet& sheet);

// Reads 0.5, 0,5, 5E-01, 50%, 1,234.5, 1.234,5, 1 234,5, nan and inf. The sheet's decimal mark
// settles what 1,234 is, and without one that is refused. An error's message starts with the cell.
absl::StatusOr<double> ParseSheetNumber(std::string_view cell, std::optional<char> decimal_mark);

}  // namespace uelu::host

#endif  // UELU_HOST_IMPORT_SHEET_HPP_
