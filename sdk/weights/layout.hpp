// How each format spells an element type, and how much room an array takes.
#ifndef UELU_SDK_WEIGHTS_LAYOUT_HPP_
#define UELU_SDK_WEIGHTS_LAYOUT_HPP_

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "sdk/weights/weights.hpp"

namespace uelu::weights {

static_assert(std::endian::native == std::endian::little, "both formats are little-endian");

struct TypeInfo {
  Type type;
  std::int64_t bytes;
  std::string_view safetensors_name;
  std::string_view pytorch_name;
};

inline constexpr std::array<TypeInfo, 8> kTypes = {{
    {Type::kF64, 8, "F64", "torch.DoubleStorage"},
    {Type::kF32, 4, "F32", "torch.FloatStorage"},
    {Type::kF16, 2, "F16", "torch.HalfStorage"},
    {Type::kBF16, 2, "BF16", "torch.BFloat16Storage"},
    {Type::kI64, 8, "I64", "torch.LongStorage"},
    {Type::kI32, 4, "I32", "torch.IntStorage"},
    {Type::kU8, 1, "U8", "torch.ByteStorage"},
    {Type::kBool, 1, "BOOL", "torch.BoolStorage"},
}};

inline const TypeInfo& InfoOf(Type type) {
  return *std::ranges::find(kTypes, type, &TypeInfo::type);
}

// The type that has `name` in that format's field, or null.
inline const TypeInfo* FindType(std::string_view TypeInfo::* format, std::string_view name) {
  const auto found = std::ranges::find(kTypes, name, format);
  return found == kTypes.end() ? nullptr : &*found;
}

// The size of such an array in bytes. Empty if a dimension is negative or the product overflows.
inline std::optional<std::int64_t> ByteCount(Type type, std::span<const std::int64_t> shape) {
  std::int64_t bytes = InfoOf(type).bytes;
  for (const std::int64_t size : shape) {
    if (size < 0 || __builtin_mul_overflow(bytes, size, &bytes)) return std::nullopt;
  }
  return bytes;
}

}  // namespace uelu::weights

#endif  // UELU_SDK_WEIGHTS_LAYOUT_HPP_
