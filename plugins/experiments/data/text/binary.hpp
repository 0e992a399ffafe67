// Saying what a file is, when it is given as a corpus but is not text.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_BINARY_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_BINARY_HPP_

#include <absl/status/status.h>

#include <filesystem>
#include <string_view>

namespace uelu::data {

// Both are InvalidArgument for such a file, with what it is and what to do. The caller adds its
// name.
absl::Status RefuseBinary(const std::filesystem::path& name, std::string_view first_bytes);
// For a zip or tar file that is really a document or arrays, as .xlsx and .npz are.
absl::Status RefuseBinaryArchive(const std::filesystem::path& name);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_BINARY_HPP_
