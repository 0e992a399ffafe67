// Recognising a binary file that was given as a corpus, so that the error can say what it is.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_BINARY_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_BINARY_HPP_

#include <absl/status/status.h>

#include <filesystem>
#include <string_view>

namespace uelu::data {

// Both functions return InvalidArgument for a binary file, with its kind and what to do about it.
// The caller adds the file's name to the message.
absl::Status RefuseBinary(const std::filesystem::path& name, std::string_view first_bytes);
// For a zip or tar file that is really a document or arrays, as .xlsx and .npz are.
absl::Status RefuseBinaryArchive(const std::filesystem::path& name);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_BINARY_HPP_
