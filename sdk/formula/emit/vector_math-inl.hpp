// float32 functions that are right on the whole line: huge inputs, infinities, NaN in and NaN out.
// Highway's own hold only within a range. The polynomials are minimax fits, lowest power first.
//
// Highway includes this once for each instruction set, hence the toggled guard.
#if defined(UELU_SDK_FORMULA_EMIT_VECTOR_MATH_INL_HPP_) == defined(HWY_TARGET_TOGGLE)
#ifdef UELU_SDK_FORMULA_EMIT_VECTOR_MATH_INL_HPP_
#undef UELU_SDK_FORMULA_EMIT_VECTOR_MATH_INL_HPP_
#else
#define UELU_SDK_FORMULA_EMIT_VECTOR_MATH_INL_HPP_
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include <cmath>
#include <limits>
#include <numbers>

HWY_BEFORE_NAMESPACE();
namespace uelu::formula::HWY_NAMESPACE::math {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr std::size_t kMaxLanes = 16;
inline constexpr float kInfinity = std::numeric_limits<float>::infinity();

using Tag = hn::CappedTag<float, kMaxLanes>;
using Vector = hn::Vec<Tag>;
using Mask = hn::Mask<Tag>;

HWY_INLINE Vector All(float value) { return hn::Set(Tag(), value); }

template <typename... Higher>
HWY_INLINE Vector Polynomial(Vector x, float lowest, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return All(lowest);
  } else {
    return hn::MulAdd(Polynomial(x, higher...), x, All(lowest));
  }
}

// These keep a NaN in `x`, as x86's own instructions do with their second operand.
#if HWY_TARGET <= HWY_SSE2
HWY_INLINE Vector AtLeast(Vector x, Vector low) { return hn::Max(low, x); }
HWY_INLINE Vector AtMost(Vector x, Vector high) { return hn::Min(high, x); }
#else
HWY_INLINE Vector AtLeast(Vector x, Vector low) { return hn::IfThenElse(hn::Lt(x, low), low, x); }
HWY_INLINE Vector AtMost(Vector x, Vector high) { return hn::IfThenElse(hn::Gt(x, high), high, x); }
#endif

HWY_INLINE Vector Min(Vector a, Vector b) { return hn::IfThenElse(hn::IsNaN(b), b, AtMost(a, b)); }
HWY_INLINE Vector Max(Vector a, Vector b) { return hn::IfThenElse(hn::IsNaN(b), b, AtLeast(a, b)); }

// x * 2^n, for a whole n within [-252, 254].
HWY_INLINE Vector TimesPowerOfTwo(Vector x, Vector n) {
#if HWY_TARGET <= HWY_AVX3
  return hn::MulByFloorPow2(x, n);
#else
  const hn::RebindToSigned<Tag> integers;
  const auto biased = hn::Add(hn::NearestInt(n), hn::Set(integers, 2 * 127));
  const auto half = hn::ShiftRight<1>(biased);
  const Vector first = hn::BitCast(Tag(), hn::ShiftLeft<23>(half));
  return hn::Mul(hn::Mul(x, first), hn::BitCast(Tag(), hn::ShiftLeft<23>(hn::Sub(biased, half))));
#endif
}

// The whole number n nearest to x / ln 2. Adding 1.5 * 2^23 rounds the fraction away.
HWY_INLINE Vector Octave(Vector x) {
  const Vector shift = All(0x1.8p23F);
  return hn::Sub(hn::MulAdd(x, All(std::numbers::log2e_v<float>), shift), shift);
}

// x - n ln 2. The first part of ln 2 is short, so that its product is exact.
HWY_INLINE Vector Remainder(Vector x, Vector n) {
  return hn::NegMulAdd(n, All(-2.12194440e-4F), hn::NegMulAdd(n, All(0.693359375F), x));
}

// For x <= 89, just past where the result overflows.
HWY_INLINE Vector ExpOfBounded(Vector x) {
  x = AtLeast(x, All(-105));
  const Vector n = Octave(x);
  return TimesPowerOfTwo(Polynomial(Remainder(x, n), 1, 0.9999997F, 0.49999142F, 0.16667646F,
                                    0.041899163F, 0.008290085F),
                         n);
}

HWY_INLINE Vector Exp(Vector x) { return ExpOfBounded(AtMost(x, All(89))); }

// For |x| <= 20: 2^n (e^r - 1) + (2^n - 1), which does not cancel near 0.
HWY_INLINE Vector Expm1OfBounded(Vector x) {
  const Vector n = Octave(x);
  const Vector r = Remainder(x, n);
  const Vector scale = TimesPowerOfTwo(All(1), n);
  const Vector series =
      Polynomial(r, 0.49999997F, 0.16666542F, 0.041667204F, 0.008366692F, 0.0013882486F);
  return hn::MulAdd(scale, hn::MulAdd(hn::Mul(r, r), series, r), hn::Sub(scale, All(1)));
}

HWY_INLINE Vector Expm1(Vector x) {
  const Vector result = Expm1OfBounded(AtMost(AtLeast(x, All(-20)), All(20)));
  const Mask large = hn::Gt(x, All(20));
  return hn::AllFalse(Tag(), large) ? result : hn::IfThenElse(large, Exp(x), result);
}

// Exactly 1 far out, so that the derivative 1 - tanh^2 is exactly 0 there.
HWY_INLINE Vector Tanh(Vector x) {
  const Vector e = Expm1OfBounded(AtMost(hn::Abs(hn::Add(x, x)), All(20)));
  return hn::CopySignToAbs(hn::Div(e, hn::Add(e, All(2))), x);
}

HWY_INLINE Vector Sigmoid(Vector x) { return hn::Div(All(1), hn::Add(All(1), Exp(hn::Neg(x)))); }

// max(x, 0) + log(1 + e), with e = exp(-|x|) and log(1 + e) = 2 atanh(e / (2 + e)).
HWY_INLINE Vector Softplus(Vector x) {
  const Vector e = ExpOfBounded(hn::Or(x, All(-0.0F)));
  const Vector s = hn::Div(e, hn::Add(e, All(2)));
  return hn::MulAdd(s,
                    Polynomial(hn::Mul(s, s), 2, 0.6666631F, 0.40025103F, 0.27957812F, 0.28190958F),
                    AtLeast(x, All(0)));
}

// P(N > |x|) for a standard normal N: exp(-x^2 / 2) times a polynomial in 1 / (1 + 0.35 |x|).
HWY_INLINE Vector NormalTail(Vector x) {
  const Vector t = hn::Div(All(1), hn::MulAdd(hn::Abs(x), All(0.35F), All(1)));
  const Vector ratio = Polynomial(t, 0.13980845F, 0.13642554F, 0.14543214F, 0.0033113812F,
                                  0.21832319F, -0.18913381F, 0.045833178F);
  return hn::Mul(hn::Mul(ratio, t), ExpOfBounded(hn::Mul(hn::Mul(x, All(-0.5F)), x)));
}

HWY_INLINE Vector NormalCdf(Vector x) {
  const Vector tail = NormalTail(x);
  return hn::IfThenElse(hn::Gt(x, All(0)), hn::Sub(All(1), tail), tail);
}

HWY_INLINE Vector Erf(Vector x) {
  const Vector inner = Polynomial(hn::Mul(x, x), 1.1283791F, -0.37612355F, 0.11280414F,
                                  -0.026717748F, 0.0049248314F, -0.00056603085F);
  const Vector tail = NormalTail(hn::Mul(x, All(std::numbers::sqrt2_v<float>)));
  return hn::IfThenElse(hn::Lt(hn::Abs(x), All(1)), hn::Mul(x, inner),
                        hn::CopySignToAbs(hn::NegMulAdd(All(2), tail, All(1)), x));
}

// At infinity, at NaN and below 0, the square root gives the same result as the logarithm should.
HWY_INLINE Vector Log(Vector x) {
  const Mask ordinary = hn::And(hn::Gt(x, All(0)), hn::Lt(x, All(kInfinity)));
  const Vector result = hn::Log(Tag(), x);
  if (hn::AllTrue(Tag(), ordinary)) return result;
  return hn::IfThenElse(ordinary, result,
                        hn::IfThenElse(hn::Eq(x, All(0)), All(-kInfinity), hn::Sqrt(x)));
}

// log(u) * x / (u - 1) undoes the rounding of u = 1 + x.
HWY_INLINE Vector Log1p(Vector x) {
  const Vector u = hn::Add(x, All(1));
  return hn::IfThenElse(hn::Or(hn::Eq(u, All(1)), hn::Eq(u, All(kInfinity))), x,
                        hn::Mul(Log(u), hn::Div(x, hn::Sub(u, All(1)))));
}

// `fast` in the lanes where it is `valid`, and the C library's answer in the others.
HWY_INLINE Vector OrScalar(Mask valid, Vector fast, Vector a, Vector b,
                           float (*scalar)(float, float)) {
  if (hn::AllTrue(Tag(), valid)) return fast;
  float first[kMaxLanes];
  float second[kMaxLanes];
  hn::StoreU(a, Tag(), first);
  hn::StoreU(b, Tag(), second);
  for (std::size_t i = 0; i < hn::Lanes(Tag()); ++i) first[i] = scalar(first[i], second[i]);
  return hn::IfThenElse(valid, fast, hn::LoadU(Tag(), first));
}

// exp(b log a) loses about |b log a| ulps, so it serves only while that is small.
HWY_INLINE Vector Pow(Vector a, Vector b) {
  const Vector exponent = hn::Mul(b, Log(a));
  const Mask valid = hn::Or(hn::Le(hn::Abs(exponent), All(8)), hn::Eq(exponent, All(-kInfinity)));
  return OrScalar(valid, Exp(exponent), a, b, [](float x, float y) { return std::pow(x, y); });
}

HWY_INLINE Mask IsModerateAngle(Vector x) { return hn::Le(hn::Abs(x), All(1000)); }

HWY_INLINE Vector Sin(Vector x) {
  return OrScalar(IsModerateAngle(x), hn::Sin(Tag(), x), x, x,
                  [](float angle, float) { return std::sin(angle); });
}

HWY_INLINE Vector Cos(Vector x) {
  return OrScalar(IsModerateAngle(x), hn::Cos(Tag(), x), x, x,
                  [](float angle, float) { return std::cos(angle); });
}

HWY_INLINE Vector Atan(Vector x) {
  return hn::IfThenElse(hn::IsNaN(x), x,
                        hn::Atan(Tag(), AtMost(AtLeast(x, All(-1e30F)), All(1e30F))));
}

}  // namespace uelu::formula::HWY_NAMESPACE::math
HWY_AFTER_NAMESPACE();

#endif  // UELU_SDK_FORMULA_EMIT_VECTOR_MATH_INL_HPP_
