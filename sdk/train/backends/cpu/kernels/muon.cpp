#include "sdk/train/backends/cpu/kernels/muon.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sdk/train/backends/cpu/kernels/adamw.hpp"
#include "sdk/train/backends/cpu/kernels/arrange.hpp"
#include "sdk/train/backends/cpu/kernels/lanes-inl.hpp"
#include "sdk/train/backends/cpu/kernels/matmul.hpp"

HWY_BEFORE_NAMESPACE();
namespace uelu::kernels::HWY_NAMESPACE {
namespace {

// y = a x + b y, over `count` values.
HWY_INLINE void Combine(double a, const float* x, double b, float* y, std::int64_t count) {
  const Vector of_x = Splat(static_cast<float>(a));
  const Vector of_y = Splat(static_cast<float>(b));
  ForEachPiece(count, [&](std::int64_t i, auto piece) HWY_ATTR {
    piece.Store(hn::MulAdd(piece.Load(x + i), of_x, hn::Mul(piece.Load(y + i), of_y)), y + i);
  });
}

// For a matrix that is not wide, the step is the transpose of Muon's formula:
//   A = X' X;  X = X (linear I + cubic A + quintic A A)
// The result is in `x` or in `spare`, which has its shape.
Matrix NewtonSchulz(const MuonStep& step, Matrix x, Matrix spare) {
  thread_local Buffer<float> squares;
  thread_local Panels room;
  const std::int64_t side = x.columns;
  const Matrix gram{squares.Reserve(2 * side * side), side, side};
  const Matrix factor{gram.data + side * side, side, side};
  for (int i = 0; i < step.newton_schulz_steps; ++i) {
    MultiplyTransposed(x, x, gram, Into::kReplace);
    room.Pack(gram);
    Multiply(gram, room.strips(), factor);
    Combine(step.cubic, gram.data, step.quintic, factor.data, side * side);
    for (std::int64_t row = 0; row < side; ++row)
      factor.Row(row)[row] += static_cast<float>(step.linear);
    room.Pack(factor);
    Multiply(x, room.strips(), spare);
    std::swap(x, spare);
  }
  return x;
}

void MuonOn(const MuonStep& step, Matrix weight, float* gradient, float* momenta) {
  thread_local Buffer<float> buffer;
  const std::int64_t count = weight.rows * weight.columns;
  // The gradient's array holds u, and the buffer is the other matrix that the products need.
  Combine((1 - step.momentum) * step.clip, gradient, step.momentum, momenta, count);
  Combine(step.momentum, momenta, (1 - step.momentum) * step.clip, gradient, count);
  const double norm = std::sqrt(GatherGradients({&gradient, 1}, count));
  Combine(0, gradient, 1 / std::max(norm, step.least_norm), gradient, count);

  const Matrix u{gradient, weight.rows, weight.columns};
  float* other = buffer.Reserve(count);
  Matrix update = u;
  if (u.rows >= u.columns) {
    update = NewtonSchulz(step, u, {other, u.rows, u.columns});
  } else {
    const Matrix tall{other, u.columns, u.rows};
    Transpose(u, tall);
    const Matrix result = NewtonSchulz(step, tall, {gradient, u.columns, u.rows});
    if (result.data == gradient) update.data = other;
    Transpose(result, update);
  }
  Combine(-step.rate, update.data, step.keep, weight.data, count);
  std::fill_n(gradient, count, 0.0F);
}

}  // namespace
}  // namespace uelu::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace uelu::kernels {

HWY_EXPORT(MuonOn);

void Muon(const MuonStep& step, Matrix weight, float* gradient, float* momenta) {
  HWY_DYNAMIC_DISPATCH(MuonOn)(step, weight, gradient, momenta);
}

}  // namespace uelu::kernels
#endif
