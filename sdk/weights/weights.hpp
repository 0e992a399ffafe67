// Files of named tensors, without LibTorch.
#ifndef UELU_SDK_WEIGHTS_WEIGHTS_HPP_
#define UELU_SDK_WEIGHTS_WEIGHTS_HPP_

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace uelu::weights {

enum class Type : std::uint8_t { kF64, kF32, kF16, kBF16, kI64, kI32, kU8, kBool };

struct Array {
  Type type = Type::kF32;
  std::vector<std::int64_t> shape;
  std::string bytes;  // contiguous, row-major, little-endian
};

struct File {
  std::map<std::string, Array> arrays;
  std::map<std::string, std::string> metadata;
};

// Reads safetensors or PyTorch's .pt, whichever the content is. It runs no code, and takes from a
// .pt file only the tensors in its dictionaries. A file that is missing is NotFound; one that is
// truncated, malformed or fails its checksum is InvalidArgument; and one that the system cannot
// read just now is Unavailable. Messages name the file.
absl::StatusOr<File> Read(const std::filesystem::path& path);

// Writes safetensors atomically, with a checksum of the arrays and metadata that Read verifies.
// Equal files give equal bytes. The folder must exist.
absl::Status Write(const std::filesystem::path& path, const File& file);

}  // namespace uelu::weights

#endif  // UELU_SDK_WEIGHTS_WEIGHTS_HPP_
