#include "sdk/train/backends/cpu/kernels/query_key.hpp"

#include "sdk/train/backends/cpu/kernels/arrange.hpp"
#include "sdk/train/backends/cpu/kernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace uelu::kernels::HWY_NAMESPACE {
namespace {

enum class Turn : std::int8_t { kForward = 1, kBack = -1 };

void Rotate(Matrix rows, const float* table, Turn turn) {
  const std::int64_t half = rows.columns / 2;
  const Vector direction = Splat(static_cast<float>(turn));
  for (std::int64_t row = 0; row < rows.rows; ++row, table += rows.columns) {
    float* values = rows.Row(row);
    ForEachPiece(half, [&](std::int64_t i, auto piece) HWY_ATTR {
      const Vector cosine = piece.Load(table + i);
      const Vector sine = hn::Mul(piece.Load(table + half + i), direction);
      const Vector first = piece.Load(values + i);
      const Vector second = piece.Load(values + half + i);
      piece.Store(hn::NegMulAdd(second, sine, hn::Mul(first, cosine)), values + i);
      piece.Store(hn::MulAdd(first, sine, hn::Mul(second, cosine)), values + half + i);
    });
  }
}

HWY_INLINE float MeanProduct(const float* a, const float* b, std::int64_t count) {
  Vector sum = Splat(0);
  ForEachPiece(count, [&](std::int64_t i, auto piece) HWY_ATTR {
    sum = hn::MulAdd(piece.Load(a + i), piece.Load(b + i), sum);
  });
  return Sum(sum) * (1.0F / static_cast<float>(count));
}

void QkNormForward(Matrix rows, float epsilon, float* scales) {
  for (std::int64_t row = 0; row < rows.rows; ++row)
    scales[row] = MeanProduct(rows.Row(row), rows.Row(row), rows.columns) + epsilon;
  ForEachPiece(rows.rows, [&](std::int64_t i, auto piece) HWY_ATTR {
    piece.Store(hn::Div(Splat(1), hn::Sqrt(piece.Load(scales + i))), scales + i);
  });
  for (std::int64_t row = 0; row < rows.rows; ++row) {
    float* values = rows.Row(row);
    const Vector scale = Splat(scales[row]);
    ForEachPiece(rows.columns, [&](std::int64_t i, auto piece) HWY_ATTR {
      piece.Store(hn::Mul(piece.Load(values + i), scale), values + i);
    });
  }
}

// With n the normed row and g its gradient: dx = (g - n mean(g n)) / RMS. Both may have been
// rotated, because a rotation keeps the dot products of rows.
void QkNormBackward(Matrix normed, const float* scales, Matrix gradient) {
  for (std::int64_t row = 0; row < normed.rows; ++row) {
    const float* n = normed.Row(row);
    float* g = gradient.Row(row);
    const Vector mean = Splat(MeanProduct(n, g, normed.columns));
    const Vector scale = Splat(scales[row]);
    ForEachPiece(normed.columns, [&](std::int64_t i, auto piece) HWY_ATTR {
      piece.Store(hn::Mul(hn::NegMulAdd(piece.Load(n + i), mean, piece.Load(g + i)), scale), g + i);
    });
  }
}

void QkTransformForwardOn(const QkTransform& transform, AnyMatrix rows) {
  thread_local Buffer<float> room;
  const Matrix widened = Converted(rows, room);
  if (transform.scales != nullptr) QkNormForward(widened, transform.epsilon, transform.scales);
  if (transform.rotary_table != nullptr) Rotate(widened, transform.rotary_table, Turn::kForward);
  Copy(widened, rows);
}

void QkTransformBackwardOn(const QkTransform& transform, AnyMatrix transformed,
                           AnyMatrix gradient) {
  thread_local Buffer<float> normed_room;
  thread_local Buffer<float> gradient_room;
  const Matrix widened = Converted(gradient, gradient_room);
  if (transform.scales != nullptr)
    QkNormBackward(Converted(transformed, normed_room), transform.scales, widened);
  if (transform.rotary_table != nullptr) Rotate(widened, transform.rotary_table, Turn::kBack);
  Copy(widened, gradient);
}

}  // namespace
}  // namespace uelu::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace uelu::kernels {

HWY_EXPORT(QkTransformForwardOn);
HWY_EXPORT(QkTransformBackwardOn);

void QkTransformForward(const QkTransform& transform, AnyMatrix rows) {
  if (transform.scales == nullptr && transform.rotary_table == nullptr) return;
  HWY_DYNAMIC_DISPATCH(QkTransformForwardOn)(transform, rows);
}

void QkTransformBackward(const QkTransform& transform, AnyMatrix transformed, AnyMatrix gradient) {
  if (transform.scales == nullptr && transform.rotary_table == nullptr) return;
  HWY_DYNAMIC_DISPATCH(QkTransformBackwardOn)(transform, transformed, gradient);
}

}  // namespace uelu::kernels
#endif
