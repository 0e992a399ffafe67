// A polynomial is one long chain of dependent instructions. On x86, GCC interleaves the chains of
// several vectors only when told to.
#if defined(__GNUC__) && !defined(__clang__) && !defined(UELU_SDK_FORMULA_EMIT_INTERPRETER_HPP_)
#pragma GCC optimize("schedule-insns", "sched-pressure")
#endif

#include "sdk/formula/emit/interpreter.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sdk/formula/emit/interpreter.cpp"
#include <hwy/foreach_target.h>  // must come before highway.h
#include <hwy/highway.h>
// Per-target headers must come after it.
#include <hwy/contrib/algo/copy-inl.h>

#include "sdk/formula/emit/vector_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace uelu::formula::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using math::Tag;
using math::Vector;

constexpr std::size_t kUnroll = kStride / math::kMaxLanes;

// One of the cheap operations, whose loops are unrolled.
template <std::uint32_t kOp>
HWY_INLINE Vector Cheap(Vector a, Vector b, Vector c, Vector d) {
  if constexpr (kOp == UELU_OP_ADD) return hn::Add(a, b);
  if constexpr (kOp == UELU_OP_SUBTRACT) return hn::Sub(a, b);
  if constexpr (kOp == UELU_OP_MULTIPLY) return hn::Mul(a, b);
  if constexpr (kOp == UELU_OP_DIVIDE) return hn::Div(a, b);
  if constexpr (kOp == UELU_OP_NEGATE) return hn::Neg(a);
  if constexpr (kOp == UELU_OP_LESS) return hn::IfThenElse(hn::Lt(a, b), c, d);
  if constexpr (kOp == UELU_OP_LESS_EQUAL) return hn::IfThenElse(hn::Le(a, b), c, d);
  if constexpr (kOp == UELU_OP_EQUAL) return hn::IfThenElse(hn::Eq(a, b), c, d);
  if constexpr (kOp == UELU_OP_MIN) return math::Min(a, b);
  if constexpr (kOp == UELU_OP_MAX) return math::Max(a, b);
  if constexpr (kOp == UELU_OP_CLAMP) return math::Min(math::Max(a, b), c);
  if constexpr (kOp == kClampToNumbers) return math::AtMost(math::AtLeast(a, b), c);
  if constexpr (kOp == UELU_OP_ABS) return hn::Abs(a);
  if constexpr (kOp == UELU_OP_SQRT) return hn::Sqrt(a);
  if constexpr (kOp == kMultiplyThree) return hn::Mul(a, hn::Mul(b, c));
  if constexpr (kOp == kMultiplyAdd) return hn::MulAdd(a, b, c);
  if constexpr (kOp == kMultiplySubtract) return hn::MulSub(a, b, c);
  if constexpr (kOp == kSubtractProduct) return hn::NegMulAdd(a, b, c);
  return a;
}

HWY_INLINE Vector Read(Slot slot, std::size_t start, std::size_t offset = 0) {
  return hn::LoadU(Tag(), slot.values + (start & slot.mask) + offset);
}

// The first kStreamed operands are read from memory. The rest are the same for all elements, and
// stay in registers. The compiler drops those that the operation ignores.
template <std::uint32_t kOp, std::size_t kStreamed>
void MapCheap(const Instruction& instruction, const Slot* slots, std::size_t count) {
  const auto& [first, second, third, fourth] = instruction.operands;
  const Slot a = slots[first], b = slots[second], c = slots[third], d = slots[fourth];
  const Vector same_b = Read(b, 0), same_c = Read(c, 0), same_d = Read(d, 0);
  float* const result = slots[instruction.result].values;
  const std::size_t lanes = hn::Lanes(Tag());
  for (std::size_t i = 0; i < count; i += kUnroll * lanes) {
    HWY_UNROLL(4)
    for (std::size_t k = 0; k < kUnroll * lanes; k += lanes) {
      hn::StoreU(Cheap<kOp>(Read(a, i, k), kStreamed > 1 ? Read(b, i, k) : same_b,
                            kStreamed > 2 ? Read(c, i, k) : same_c,
                            kStreamed > 3 ? Read(d, i, k) : same_d),
                 Tag(), result + i + k);
    }
  }
}

// Picks the loop that streams the fewest of the operation's kOperands.
template <std::uint32_t kOp, std::size_t kOperands>
void MapFewest(const Instruction& instruction, const Slot* slots, std::size_t count) {
  if constexpr (kOperands > 1) {
    if (slots[instruction.operands[kOperands - 1]].mask == 0) {
      return MapFewest<kOp, kOperands - 1>(instruction, slots, count);
    }
  }
  MapCheap<kOp, kOperands>(instruction, slots, count);
}

template <Vector (*kFunction)(Vector)>
void Map(const Instruction& instruction, const Slot* slots, std::size_t count) {
  const Slot a = slots[instruction.operands[0]];
  float* const result = slots[instruction.result].values;
  const std::size_t lanes = hn::Lanes(Tag());
  for (std::size_t i = 0; i < count; i += kUnroll * lanes) {
    const Vector y0 = kFunction(Read(a, i)), y1 = kFunction(Read(a, i, lanes));
    const Vector y2 = kFunction(Read(a, i, 2 * lanes)), y3 = kFunction(Read(a, i, 3 * lanes));
    hn::StoreU(y0, Tag(), result + i);
    hn::StoreU(y1, Tag(), result + i + lanes);
    hn::StoreU(y2, Tag(), result + i + 2 * lanes);
    hn::StoreU(y3, Tag(), result + i + 3 * lanes);
  }
}

void MapPow(const Instruction& instruction, const Slot* slots, std::size_t count) {
  const Slot a = slots[instruction.operands[0]], b = slots[instruction.operands[1]];
  float* const result = slots[instruction.result].values;
  for (std::size_t i = 0; i < count; i += hn::Lanes(Tag())) {
    hn::StoreU(math::Pow(Read(a, i), Read(b, i)), Tag(), result + i);
  }
}

using Loop = void (*)(const Instruction&, const Slot*, std::size_t);

Loop LoopOf(std::uint32_t op) {
  // clang-format off
  switch (op) {
    case UELU_OP_ADD: return MapFewest<UELU_OP_ADD, 2>;
    case UELU_OP_SUBTRACT: return MapFewest<UELU_OP_SUBTRACT, 2>;
    case UELU_OP_MULTIPLY: return MapFewest<UELU_OP_MULTIPLY, 2>;
    case UELU_OP_DIVIDE: return MapFewest<UELU_OP_DIVIDE, 2>;
    case UELU_OP_NEGATE: return MapFewest<UELU_OP_NEGATE, 1>;
    case UELU_OP_LESS: return MapFewest<UELU_OP_LESS, 4>;
    case UELU_OP_LESS_EQUAL: return MapFewest<UELU_OP_LESS_EQUAL, 4>;
    case UELU_OP_EQUAL: return MapFewest<UELU_OP_EQUAL, 4>;
    case UELU_OP_MIN: return MapFewest<UELU_OP_MIN, 2>;
    case UELU_OP_MAX: return MapFewest<UELU_OP_MAX, 2>;
    case UELU_OP_CLAMP: return MapFewest<UELU_OP_CLAMP, 3>;
    case UELU_OP_ABS: return MapFewest<UELU_OP_ABS, 1>;
    case UELU_OP_SQRT: return MapFewest<UELU_OP_SQRT, 1>;
    case kMultiplyAdd: return MapFewest<kMultiplyAdd, 3>;
    case kMultiplySubtract: return MapFewest<kMultiplySubtract, 3>;
    case kSubtractProduct: return MapFewest<kSubtractProduct, 3>;
    case kClampToNumbers: return MapFewest<kClampToNumbers, 3>;
    case kMultiplyThree: return MapFewest<kMultiplyThree, 3>;
    case UELU_OP_POW: return MapPow;
    case UELU_OP_EXP: return Map<math::Exp>;
    case UELU_OP_EXPM1: return Map<math::Expm1>;
    case UELU_OP_LOG: return Map<math::Log>;
    case UELU_OP_LOG1P: return Map<math::Log1p>;
    case UELU_OP_ERF: return Map<math::Erf>;
    case UELU_OP_NORMAL_CDF: return Map<math::NormalCdf>;
    case UELU_OP_TANH: return Map<math::Tanh>;
    case UELU_OP_SIGMOID: return Map<math::Sigmoid>;
    case UELU_OP_SOFTPLUS: return Map<math::Softplus>;
    case UELU_OP_SIN: return Map<math::Sin>;
    case UELU_OP_COS: return Map<math::Cos>;
    case UELU_OP_ATAN: return Map<math::Atan>;
    default: return MapFewest<kCopy, 1>;
  }
  // clang-format on
}

void Execute(std::span<const Instruction> instructions, const Slot* slots, std::size_t count) {
  for (const Instruction& instruction : instructions) {
    LoopOf(instruction.op)(instruction, slots, count);
  }
}

void Fill(float* values, std::size_t count, float value) { hn::Fill(Tag(), value, count, values); }

using Halves = hn::Rebind<hwy::bfloat16_t, Tag>;

void Widen(const hwy::bfloat16_t* from, std::size_t count, float* to) {
  const std::size_t lanes = hn::Lanes(Tag());
  std::size_t i = 0;
  HWY_UNROLL(4)
  for (; i + lanes <= count; i += lanes)
    hn::StoreU(hn::PromoteTo(Tag(), hn::LoadU(Halves(), from + i)), Tag(), to + i);
  if (i == count) return;
  hn::StoreN(hn::PromoteTo(Tag(), hn::LoadN(Halves(), from + i, count - i)), Tag(), to + i,
             count - i);
}

void Round(const float* from, std::size_t count, hwy::bfloat16_t* to) {
  const std::size_t lanes = hn::Lanes(Tag());
  const hn::Twice<Halves> pairs;
  std::size_t i = 0;
  HWY_UNROLL(2)
  for (; i + 2 * lanes <= count; i += 2 * lanes) {
    const Vector first = hn::LoadU(Tag(), from + i), second = hn::LoadU(Tag(), from + i + lanes);
    hn::StoreU(hn::OrderedDemote2To(pairs, first, second), pairs, to + i);
  }
  for (; i < count; i += lanes) {
    hn::StoreN(hn::DemoteTo(Halves(), hn::LoadN(Tag(), from + i, count - i)), Halves(), to + i,
               count - i);
  }
}

template <Vector (*kCombine)(Vector, Vector)>
Vector Fold(const float* values, std::size_t count, float neutral) {
  const Tag tag;
  const std::size_t lanes = hn::Lanes(tag);
  Vector even = math::All(neutral);
  Vector odd = even;
  std::size_t i = 0;
  for (; i + 2 * lanes <= count; i += 2 * lanes) {
    even = kCombine(even, hn::LoadU(tag, values + i));
    odd = kCombine(odd, hn::LoadU(tag, values + i + lanes));
  }
  for (; i < count; i += lanes)
    even = kCombine(even, hn::LoadNOr(math::All(neutral), tag, values + i, count - i));
  return kCombine(even, odd);
}

HWY_INLINE Vector Plus(Vector a, Vector b) { return hn::Add(a, b); }

float Reduce(std::uint32_t op, const float* values, std::size_t count) {
  if (op == UELU_OP_AMAX) {
    const Vector largest = Fold<math::Max>(values, count, -math::kInfinity);
    return hn::AllFalse(Tag(), hn::IsNaN(largest)) ? hn::ReduceMax(Tag(), largest) : NAN;
  }
  const float sum = hn::ReduceSum(Tag(), Fold<Plus>(values, count, 0));
  return op == UELU_OP_MEAN ? sum / static_cast<float>(count) : sum;
}

float Dot(const float* a, const float* b, std::size_t count) {
  const Tag tag;
  const std::size_t lanes = hn::Lanes(tag);
  Vector even = hn::Zero(tag);
  Vector odd = even;
  std::size_t i = 0;
  for (; i + 2 * lanes <= count; i += 2 * lanes) {
    even = hn::MulAdd(hn::LoadU(tag, a + i), hn::LoadU(tag, b + i), even);
    odd = hn::MulAdd(hn::LoadU(tag, a + i + lanes), hn::LoadU(tag, b + i + lanes), odd);
  }
  for (; i < count; i += lanes) {
    even = hn::MulAdd(hn::LoadN(tag, a + i, count - i), hn::LoadN(tag, b + i, count - i), even);
  }
  return hn::ReduceSum(tag, hn::Add(even, odd));
}

void AddProducts(const float* a, const float* b, std::size_t count, double* sums) {
  const hn::ScalableTag<double> wide;
  const hn::Rebind<float, decltype(wide)> narrow;
  std::size_t i = 0;
  for (; i + hn::Lanes(wide) <= count; i += hn::Lanes(wide)) {
    const auto product = hn::Mul(hn::LoadU(narrow, a + i), hn::LoadU(narrow, b + i));
    hn::StoreU(hn::Add(hn::LoadU(wide, sums + i), hn::PromoteTo(wide, product)), wide, sums + i);
  }
  for (; i < count; ++i) sums[i] += a[i] * b[i];
}

}  // namespace
}  // namespace uelu::formula::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace uelu::formula {

HWY_EXPORT(Execute);
HWY_EXPORT(Fill);
HWY_EXPORT(Widen);
HWY_EXPORT(Round);
HWY_EXPORT(Reduce);
HWY_EXPORT(Dot);
HWY_EXPORT(AddProducts);

void Execute(std::span<const Instruction> instructions, const Slot* slots, std::size_t count) {
  HWY_DYNAMIC_DISPATCH(Execute)(instructions, slots, count);
}

void Fill(float* values, std::size_t count, float value) {
  HWY_DYNAMIC_DISPATCH(Fill)(values, count, value);
}

void CopyValues(const float* from, std::size_t count, float* to) { std::copy_n(from, count, to); }

void CopyValues(const Bf16* from, std::size_t count, float* to) {
  HWY_DYNAMIC_DISPATCH(Widen)(reinterpret_cast<const hwy::bfloat16_t*>(from), count, to);
}

void CopyValues(const float* from, std::size_t count, Bf16* to) {
  HWY_DYNAMIC_DISPATCH(Round)(from, count, reinterpret_cast<hwy::bfloat16_t*>(to));
}

float Reduce(std::uint32_t op, const float* values, std::size_t count) {
  return HWY_DYNAMIC_DISPATCH(Reduce)(op, values, count);
}

float Dot(const float* a, const float* b, std::size_t count) {
  return HWY_DYNAMIC_DISPATCH(Dot)(a, b, count);
}

void AddProducts(const float* a, const float* b, std::size_t count, double* sums) {
  HWY_DYNAMIC_DISPATCH(AddProducts)(a, b, count, sums);
}

}  // namespace uelu::formula
#endif  // HWY_ONCE
