// Numbers as spreadsheets spell them, in any locale.
#ifndef UELU_HOST_IMPORT_SHEET_NUMBERS_HPP_
#define UELU_HOST_IMPORT_SHEET_NUMBERS_HPP_

#include <absl/status/statusor.h>

#include <optional>
#include <string_view>

#include "host/import/sheet.hpp"

namespace uelu::host {

// '.' or ','. Empty if the sheet's numbers use both, or do not tell.
std::optional<char> DecimalMarkOf(const Sheet& sheet);

// Reads 0.5, 0,5, 5E-01, 50%, 1,234.5, 1.234,5, 1 234,5, nan and inf. The sheet's decimal mark
// settles what 1,234 is, and without one that is refused. An error's message starts with the cell.
absl::StatusOr<double> ParseSheetNumber(std::string_view cell, std::optional<char> decimal_mark);

}  // namespace uelu::host

#endif  // UELU_HOST_IMPORT_SHEET_NUMBERS_HPP_
