// The safetensors format: the length of a JSON header, that header, and the arrays' bytes.
#ifndef UELU_SDK_WEIGHTS_SAFETENSORS_HPP_
#define UELU_SDK_WEIGHTS_SAFETENSORS_HPP_

#include <filesystem>
#include <istream>

#include "sdk/weights/weights.hpp"

namespace uelu::weights {

// Reads the `size` bytes of `stream`. Error messages do not name the file, so the caller must.
absl::StatusOr<File> ReadSafetensors(std::istream& stream, std::uint64_t size);
absl::StatusOr<File> ReadSafetensors(const std::filesystem::path& path);

// Reads the names, types, shapes and metadata, but not the arrays' bytes. NotFound if there is no
// such file, and InvalidArgument if it is truncated.
absl::StatusOr<File> ReadSafetensorsHeader(const std::filesystem::path& path);
absl::StatusOr<std::map<std::string, std::string>> ReadSafetensorsMetadata(
    const std::filesystem::path& path);

}  // namespace uelu::weights

#endif  // UELU_SDK_WEIGHTS_SAFETENSORS_HPP_
