#include "sdk/weights/weights.hpp"

#include <absl/strings/str_cat.h>

#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "sdk/base/status.hpp"
#include "sdk/weights/pytorch.hpp"
#include "sdk/weights/safetensors.hpp"

namespace uelu::weights {
namespace {

bool IsZip(std::istream& stream) {
  std::array<char, 4> magic{};
  stream.read(magic.data(), magic.size());
  stream.clear(stream.rdstate() & std::ios::badbit);
  stream.seekg(0);
  return magic == std::array{'P', 'K', '\3', '\4'};
}

}  // namespace

absl::StatusOr<File> Read(const std::filesystem::path& path) {
  std::error_code error;
  const std::uint64_t size = std::filesystem::file_size(path, error);
  std::ifstream stream;
  if (!error) stream.open(path, std::ios::binary);
  if (!stream) error.assign(errno, std::generic_category());
  if (error) {
    const std::string message = absl::StrCat("cannot read ", path.string(), ": ", error.message());
    if (error == std::errc::no_such_file_or_directory) return NotFound(message);
    return error == std::errc::is_a_directory ? Invalid(message) : Unavailable(message);
  }
  auto file = IsZip(stream) ? ReadPyTorch(path, size) : ReadSafetensors(stream, size);
  if (stream.bad()) return Unavailable("cannot read ", path.string(), ": input/output error");
  UELU_RETURN_IF_ERROR(At(path.string(), file.status()));
  return file;
}

}  // namespace uelu::weights
