// A graph compiled for the interpreter, which is a register machine. Its registers are called
// slots, and each holds a block of elements.
#ifndef UELU_SDK_FORMULA_EMIT_PROGRAM_HPP_
#define UELU_SDK_FORMULA_EMIT_PROGRAM_HPP_

#include <uelu/abi.h>

#include <array>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace uelu::formula {

// An instruction's operation is one of these or a UELU_OP_*. A comparison instruction compares its
// first two operands, and gives the third if that is true and the fourth if not. So there is no
// instruction for UELU_OP_WHERE or UELU_OP_NOT_EQUAL.
inline constexpr std::uint32_t kMultiplyAdd = 1001;       // a * b + c
inline constexpr std::uint32_t kMultiplySubtract = 1002;  // a * b - c
inline constexpr std::uint32_t kSubtractProduct = 1003;   // c - a * b
inline constexpr std::uint32_t kClampToNumbers = 1004;    // a clamp whose bounds are not NaN
inline constexpr std::uint32_t kMultiplyThree = 1005;     // a * (b * c)
inline constexpr std::uint32_t kCopy = 1006;

struct Instruction {
  std::uint32_t op = kCopy;
  std::uint32_t result = 0;
  std::array<std::uint32_t, 4> operands{};  // slots; unused ones repeat the first
};

struct Program {
  // Each input has the slot of its index: z, u and the upstream gradient.
  static constexpr std::uint32_t kInputSlots = 3;

  std::uint32_t slot_count = kInputSlots;
  std::vector<std::pair<std::uint32_t, float>> constants;           // slot, value
  std::vector<std::pair<std::uint32_t, std::uint32_t>> parameters;  // slot, index
  std::vector<Instruction> prologue;  // computes what does not depend on the inputs
  std::vector<Instruction> body;
  // A slot for each root, which the body writes once and uses for nothing else. If there is only
  // one, the last instruction writes it.
  std::vector<std::uint32_t> results;
};

// The program that computes the nodes whose indices are `roots`.
Program Compile(std::span<const UeluNode> nodes, std::vector<std::uint32_t> roots);

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_EMIT_PROGRAM_HPP_
