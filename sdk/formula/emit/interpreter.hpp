// A kernel's vector loops, in the best instruction set that the processor has.
#ifndef UELU_SDK_FORMULA_EMIT_INTERPRETER_HPP_
#define UELU_SDK_FORMULA_EMIT_INTERPRETER_HPP_

#include <cstddef>
#include <span>

#include "sdk/base/bf16.hpp"
#include "sdk/formula/emit/program.hpp"

namespace uelu::formula {

// The most floats that one iteration of a loop processes.
inline constexpr std::size_t kStride = 64;

// A register of the interpreter, which holds one node's values for a block of elements.
struct Slot {
  float* values = nullptr;
  // ANDed with each offset. It is 0 if all elements have the same value, so that kStride copies of
  // that value serve for the whole block.
  std::size_t mask = ~std::size_t{0};
};

// Runs each instruction over `count` elements, a multiple of kStride.
void Execute(std::span<const Instruction> instructions, const Slot* slots, std::size_t count);

void Fill(float* values, std::size_t count, float value);

// Copies values, and widens or rounds them if the types differ.
void CopyValues(const float* from, std::size_t count, float* to);
void CopyValues(const Bf16* from, std::size_t count, float* to);
void CopyValues(const float* from, std::size_t count, Bf16* to);

// The mean, sum or largest of the values, by UELU_OP_*. A NaN among them is the result.
float Reduce(std::uint32_t op, const float* values, std::size_t count);

// The sum of a[i] * b[i].
float Dot(const float* a, const float* b, std::size_t count);

// sums[i] += a[i] * b[i]
void AddProducts(const float* a, const float* b, std::size_t count, double* sums);

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_EMIT_INTERPRETER_HPP_
