#include "sdk/weights/layout.hpp"

#include <algorithm>
#include <bit>

namespace uelu::weights {

static_assert(std::endian::native == std::endian::little, "both formats are little-endian");

const TypeInfo& InfoOf(Type type) { return *std::ranges::find(kTypes, type, &TypeInfo::type); }

const TypeInfo* FindType(std::string_view TypeInfo::* format, std::string_view name) {
  const auto found = std::ranges::find(kTypes, name, format);
  return found == kTypes.end() ? nullptr : &*found;
}

std::optional<std::int64_t> ByteCount(Type type, std::span<const std::int64_t> shape) {
  std::int64_t bytes = InfoOf(type).bytes;
  for (const std::int64_t size : shape) {
    if (size < 0 || __builtin_mul_overflow(bytes, size, &bytes)) return std::nullopt;
  }
  return bytes;
}

}  // namespace uelu::weights
