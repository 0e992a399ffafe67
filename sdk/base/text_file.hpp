// Reading a text file that fits in memory.
#ifndef UELU_SDK_BASE_TEXT_FILE_HPP_
#define UELU_SDK_BASE_TEXT_FILE_HPP_

#include <absl/status/statusor.h>

#include <cstddef>
#include <filesystem>
#include <limits>
#include <string>

#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"
#include "sdk/base/unicode.hpp"

namespace uelu {

// The file as UTF-8 with LF line ends. The errors are those of ReadFile and DecodeText.
inline absl::StatusOr<std::string> ReadTextFile(
    const std::filesystem::path& path,
    std::size_t max_bytes = std::numeric_limits<std::size_t>::max(),
    InvalidBytes invalid = InvalidBytes::kRefuse) {
  UELU_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path, max_bytes));
  return DecodeText(bytes, path.string(), invalid);
}

}  // namespace uelu

#endif  // UELU_SDK_BASE_TEXT_FILE_HPP_
