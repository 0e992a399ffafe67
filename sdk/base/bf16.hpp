// A bfloat16 number in memory: the upper half of a float32. Arithmetic widens it first.
#ifndef UELU_SDK_BASE_BF16_HPP_
#define UELU_SDK_BASE_BF16_HPP_

#include <cstdint>

namespace uelu {

enum class Bf16 : std::uint16_t {};

}  // namespace uelu

#endif  // UELU_SDK_BASE_BF16_HPP_
