// The safetensors format: the length of a JSON header, that header, and the arrays' bytes.
#ifndef UELU_SDK_WEIGHTS_SAFETENSORS_HPP_
#define UELU_SDK_WEIGHTS_SAFETENSORS_HPP_

#include <filesystem>
#include <istream>

#include "sdk/weights/weights.hpp"

namespace uelu::weights {

// Reads the `size` bytes of `stream`. The caller adds the file's name to a message.
absl::StatusOr<File> ReadSafetensors(std::istream& stream, std::uint64_t size);

// What precedes the arrays' bytes, and then those bytes, which are borrowed from `file`.
struct SafetensorsParts {
  std::string header;
  std::vector<std::string_view> arrays;
};
absl::StatusOr<SafetensorsParts> LayOutSafetensors(const File& file);

// Reads only the header. NotFound if there is no such file, and InvalidArgument if it is cut short.
absl::Status CheckSafetensorsLength(const std::filesystem::path& path);

}  // namespace uelu::weights

#endif  // UELU_SDK_WEIGHTS_SAFETENSORS_HPP_
