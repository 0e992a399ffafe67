#include "sdk/weights/safetensors.hpp"

#include <absl/crc/crc32c.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>
#include <tuple>

#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"
#include "sdk/weights/layout.hpp"

namespace uelu::weights {
namespace {

using Json = nlohmann::json;

constexpr char kMetadataKey[] = "__metadata__";
constexpr char kChecksumKey[] = "uelu.crc32c";
constexpr std::uint64_t kMaxHeaderBytes = 100'000'000;  // the format's own limit

// The checksum covers the content and not its layout, so it survives a copy by another writer.
std::string Checksum(const File& file) {
  absl::crc32c_t crc{0};
  const auto add = [&crc](std::string_view field) {
    crc = absl::ExtendCrc32c(absl::ExtendCrc32c(crc, absl::StrCat(field.size(), ":")), field);
  };
  for (const auto& [key, value] : file.metadata) {
    add(key);
    add(value);
  }
  for (const auto& [name, array] : file.arrays) {
    add(name);
    add(InfoOf(array.type).safetensors_name);
    add(absl::StrJoin(array.shape, ","));
    add(array.bytes);
  }
  return absl::StrCat(absl::Hex(static_cast<std::uint32_t>(crc), absl::kZeroPad8));
}

struct Extent {
  std::int64_t begin;
  std::int64_t end;
  std::string name;
};

std::optional<std::vector<std::int64_t>> Sizes(const Json& entry, const char* key) {
  const auto list = entry.find(key);
  if (list == entry.end() || !list->is_array()) return std::nullopt;
  std::vector<std::int64_t> sizes;
  for (const Json& size : *list) {
    if (!size.is_number_unsigned() || size.get<std::int64_t>() < 0) return std::nullopt;
    sizes.push_back(size.get<std::int64_t>());
  }
  return sizes;
}

absl::StatusOr<Extent> ParseEntry(const std::string& name, const Json& entry, Array& array) {
  const auto dtype = entry.find("dtype");
  const auto shape = Sizes(entry, "shape");
  const auto offsets = Sizes(entry, "data_offsets");
  if (dtype == entry.end() || !dtype->is_string() || !shape || !offsets || offsets->size() != 2)
    return Invalid("the header's entry for \"", name, "\" is damaged");
  const TypeInfo* type = FindType(&TypeInfo::safetensors_name, dtype->get<std::string>());
  if (type == nullptr) {
    return Invalid("\"", name, "\" has the unsupported type ", dtype->dump(), "; save it as F32");
  }
  if (ByteCount(type->type, *shape) != offsets->back() - offsets->front())
    return Invalid("the shape of \"", name, "\" does not match its size in bytes");
  array = {type->type, *shape, {}};
  return Extent{offsets->front(), offsets->back(), name};
}

// Fills in all of `file` but the arrays' bytes, and returns where those are, in order.
absl::StatusOr<std::vector<Extent>> ParseHeader(const std::string& text, File& file) {
  const Json header = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!header.is_object()) return Invalid("the safetensors header is damaged");
  std::vector<Extent> extents;
  for (const auto& [name, entry] : header.items()) {
    if (name != kMetadataKey) {
      UELU_ASSIGN_OR_RETURN(extents.emplace_back(), ParseEntry(name, entry, file.arrays[name]));
      continue;
    }
    for (const auto& [key, value] : entry.items()) {
      if (!value.is_string()) return Invalid("the metadata \"", key, "\" is not text");
      file.metadata[key] = value.get<std::string>();
    }
  }
  std::ranges::sort(extents, {}, [](const Extent& e) { return std::tie(e.begin, e.end); });
  return extents;
}

absl::Status ReadArrays(std::istream& stream, std::int64_t size, const std::vector<Extent>& extents,
                        File& file) {
  std::int64_t position = 0;
  for (const auto& [begin, end, name] : extents) {
    if (begin != position) return Invalid("\"", name, "\" does not start where the last one ends");
    if (end > size) return Invalid("the file is truncated: it ends within \"", name, "\"");
    std::string& bytes = file.arrays[name].bytes;
    bytes.resize(end - begin);
    if (!stream.read(bytes.data(), end - begin)) return Invalid("cannot read \"", name, "\"");
    position = end;
  }
  if (position != size) return Invalid(size - position, " stray bytes follow the last array");
  return absl::OkStatus();
}

absl::StatusOr<std::string> ReadHeader(std::istream& stream, std::uint64_t size) {
  std::uint64_t length = 0;
  if (!stream.read(reinterpret_cast<char*>(&length), sizeof length) || size <= sizeof length)
    return Invalid("the file is truncated: it has only ", size, " bytes");
  if (std::string_view(reinterpret_cast<const char*>(&length), sizeof length) == "version ")
    return Invalid("this is only Git LFS's pointer to the weights; fetch them with `git lfs pull`");
  if (stream.peek() != '{' || length > kMaxHeaderBytes) {
    return Invalid("this is neither safetensors nor a .pt file of PyTorch 1.6 or later");
  }
  const std::uint64_t rest = size - sizeof length;
  if (length > rest) return Invalid("the file is truncated: it ends within its header");
  std::string header(length, '\0');
  stream.read(header.data(), std::ssize(header));
  return header;
}

// Returns the header, and lists the arrays' bytes in the order in which they follow it.
absl::StatusOr<std::string> LayOut(const File& file, std::vector<std::string_view>& arrays) {
  if (file.arrays.contains(kMetadataKey) || file.metadata.contains(kChecksumKey))
    return Invalid("the names ", kMetadataKey, " and ", kChecksumKey, " are reserved");
  // Widest elements first, so that every array is aligned for readers that map the file.
  std::multimap<std::int64_t, std::string, std::greater<>> names;
  for (const auto& [name, array] : file.arrays) names.emplace(InfoOf(array.type).bytes, name);

  Json header = {{kMetadataKey, file.metadata}};
  header[kMetadataKey][kChecksumKey] = Checksum(file);
  std::size_t position = 0;
  for (const auto& [width, name] : names) {
    const Array& array = file.arrays.at(name);
    if (ByteCount(array.type, array.shape) != std::ssize(array.bytes))
      return Invalid("the shape of \"", name, "\" does not match its size in bytes");
    header[name] = {{"dtype", InfoOf(array.type).safetensors_name},
                    {"shape", array.shape},
                    {"data_offsets", {position, position + array.bytes.size()}}};
    position += array.bytes.size();
    arrays.emplace_back(array.bytes);
  }

  std::string text;
  try {
    text = header.dump();
  } catch (const Json::type_error&) {
    return Invalid("names and metadata must be UTF-8");
  }
  const std::uint64_t length = (text.size() + 7) / 8 * 8;
  if (length > kMaxHeaderBytes)
    return Invalid("its names and metadata pass the limit of ", kMaxHeaderBytes, " bytes");
  text.resize(length, ' ');
  text.insert(0, reinterpret_cast<const char*>(&length), sizeof length);
  return text;
}

}  // namespace

absl::StatusOr<File> ReadSafetensors(std::istream& stream, std::uint64_t size) {
  UELU_ASSIGN_OR_RETURN(const std::string header, ReadHeader(stream, size));
  File file;
  UELU_ASSIGN_OR_RETURN(const std::vector<Extent> extents, ParseHeader(header, file));
  UELU_RETURN_IF_ERROR(
      ReadArrays(stream, size - sizeof(std::uint64_t) - header.size(), extents, file));
  const auto checksum = file.metadata.extract(kChecksumKey);
  if (checksum && checksum.mapped() != Checksum(file)) {
    return Invalid("the file is damaged: it fails its checksum (if you edited it, drop \"",
                   kChecksumKey, "\" from its metadata)");
  }
  return file;
}

absl::StatusOr<File> ReadSafetensors(const std::filesystem::path& path) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error) return Invalid("cannot read it: " + error.message());
  std::ifstream stream(path, std::ios::binary);
  return ReadSafetensors(stream, size);
}

absl::StatusOr<File> ReadSafetensorsHeader(const std::filesystem::path& path) {
  std::error_code error;
  const std::uint64_t size = std::filesystem::file_size(path, error);
  if (error == std::errc::no_such_file_or_directory) return NotFound(path.string());
  std::ifstream stream(path, std::ios::binary);
  if (error || !stream) return Unavailable("cannot read " + path.string());
  UELU_ASSIGN_OR_RETURN(const std::string header, ReadHeader(stream, size));
  File file;
  UELU_ASSIGN_OR_RETURN(const std::vector<Extent> extents, ParseHeader(header, file));
  const std::uint64_t end =
      sizeof(std::uint64_t) + header.size() + (extents.empty() ? 0 : extents.back().end);
  if (end != size) return Invalid("it has ", size, " bytes in place of ", end);
  return file;
}

absl::StatusOr<std::map<std::string, std::string>> ReadSafetensorsMetadata(
    const std::filesystem::path& path) {
  UELU_ASSIGN_OR_RETURN(File file, ReadSafetensorsHeader(path));
  return std::move(file.metadata);
}

absl::Status Write(const std::filesystem::path& path, const File& file) {
  std::vector<std::string_view> parts;
  const absl::StatusOr<std::string> header = LayOut(file, parts);
  UELU_RETURN_IF_ERROR(At(path.string(), header.status()));
  parts.insert(parts.begin(), *header);
  return WriteFileInParts(path, parts);
}

}  // namespace uelu::weights
