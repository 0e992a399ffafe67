#include "sdk/train/backends/cpu/kernels/layer_norm.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sdk/train/backends/cpu/kernels/arrange.hpp"
#include "sdk/train/backends/cpu/kernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace uelu::kernels::HWY_NAMESPACE {
namespace {

// Each pass over a row needs a sum from the pass before. Interleaving a few rows hides that
// latency.
constexpr std::int64_t kRowsAtOnce = 8;

template <typename T>
HWY_INLINE void AddRows(Matrix a, MatrixOf<T> b, Matrix sum) {
  for (std::int64_t row = 0; row < a.rows; ++row) {
    ForEachPiece(a.columns, [&](std::int64_t i, auto piece) HWY_ATTR {
      piece.Store(hn::Add(piece.Load(a.Row(row) + i), piece.Load(b.Row(row) + i)),
                  sum.Row(row) + i);
    });
  }
}

// Prefetches the same column of the next group of rows, while memory would otherwise be idle.
// Prefetching past the end of a matrix is harmless.
template <typename... Matrices>
HWY_INLINE void PrefetchNext(std::int64_t row, std::int64_t column, const Matrices&... matrices) {
  ((matrices.data != nullptr ? Prefetch(matrices.Row(row + kRowsAtOnce) + column, 1) : void()),
   ...);
}

template <typename Y, typename Added>
HWY_INLINE void NormaliseRows(Matrix x, const float* weight, const float* bias, float epsilon,
                              MatrixOf<Y> y, float* statistics, MatrixOf<Added> added,
                              Matrix total) {
  const Matrix input = x;
  if (added.data != nullptr) AddRows(std::exchange(x, total), added, total);
  const float share = 1.0F / static_cast<float>(x.columns);
  for (std::int64_t row = 0; row < x.rows; ++row) {
    Vector sum = Splat(0);
    ForEachPiece(bias != nullptr ? x.columns : 0, [&](std::int64_t i, auto piece) HWY_ATTR {
      sum = hn::Add(sum, piece.Load(x.Row(row) + i));
    });
    statistics[2 * row] = Sum(sum) * share;
  }
  for (std::int64_t row = 0; row < x.rows; ++row) {
    const Vector mean = Splat(statistics[2 * row]);
    Vector squares = Splat(0);
    ForEachPiece(x.columns, [&](std::int64_t i, auto piece) HWY_ATTR {
      PrefetchNext(row, i, input, added);
      const Vector centred = piece.Only(hn::Sub(piece.Load(x.Row(row) + i), mean));
      squares = hn::MulAdd(centred, centred, squares);
    });
    statistics[2 * row + 1] = 1 / std::sqrt(Sum(squares) * share + epsilon);
  }
  for (std::int64_t row = 0; row < x.rows; ++row) {
    const Vector mean = Splat(statistics[2 * row]);
    const Vector scale = Splat(statistics[2 * row + 1]);
    ForEachPiece(x.columns, [&](std::int64_t i, auto piece) HWY_ATTR {
      PrefetchNext(row, i, x, y);
      const Vector normal = hn::Mul(hn::Sub(piece.Load(x.Row(row) + i), mean), scale);
      const Vector shift = bias != nullptr ? piece.Load(bias + i) : Splat(0);
      piece.Store(hn::MulAdd(normal, piece.Load(weight + i), shift), y.Row(row) + i);
    });
  }
}

void LayerNormForwardOn(Matrix x, const float* weight, const float* bias, float epsilon,
                        AnyMatrix any_y, float* statistics, const Addition& addition) {
  WithItsType(any_y, [&](auto y) HWY_ATTR {
    WithItsType(addition.added, [&](auto added) HWY_ATTR {
      for (std::int64_t row = 0; row < x.rows; row += kRowsAtOnce) {
        const std::int64_t rows = std::min(kRowsAtOnce, x.rows - row);
        NormaliseRows(x.Rows(row, rows), weight, bias, epsilon, y.Rows(row, rows),
                      statistics + 2 * row, added.Rows(row, rows), addition.sum.Rows(row, rows));
      }
    });
  });
}

// With n the normalised row and g = dy * weight: dx = (g - mean(g) - n mean(g n)) / deviation.
template <typename T>
void DifferentiateNorm(Matrix x, const float* weight, const float* statistics, MatrixOf<T> dy,
                       Matrix dx, float* weight_gradient, float* bias_gradient,
                       const AdditionGradients& addition) {
  const Matrix more = addition.by_sum;
  const float share = 1.0F / static_cast<float>(x.columns);
  for (std::int64_t first = 0; first < x.rows; first += kRowsAtOnce) {
    const std::int64_t end = std::min(first + kRowsAtOnce, x.rows);
    const auto normal = [&](std::int64_t row, std::int64_t i, auto piece) HWY_ATTR {
      return hn::Mul(hn::Sub(piece.Load(x.Row(row) + i), Splat(statistics[2 * row])),
                     Splat(statistics[2 * row + 1]));
    };

    float mean_g[kRowsAtOnce];
    float mean_gn[kRowsAtOnce];
    for (std::int64_t row = first; row < end; ++row) {
      Vector sum_g = Splat(0);
      Vector sum_gn = Splat(0);
      ForEachPiece(x.columns, [&](std::int64_t i, auto piece) HWY_ATTR {
        PrefetchNext(row, i, x, more);
        const Vector g = hn::Mul(piece.Load(dy.Row(row) + i), piece.Load(weight + i));
        sum_g = hn::Add(sum_g, g);
        sum_gn = hn::MulAdd(g, normal(row, i, piece), sum_gn);
      });
      mean_g[row - first] = bias_gradient != nullptr ? Sum(sum_g) * share : 0;
      mean_gn[row - first] = Sum(sum_gn) * share;
    }

    ForEachPiece(x.columns, [&](std::int64_t i, auto piece) HWY_ATTR {
      const Vector w = piece.Load(weight + i);
      Vector dw = Splat(0);
      Vector db = Splat(0);
      for (std::int64_t row = first; row < end; ++row) {
        PrefetchNext(row, i, dy, dx);
        const Vector n = normal(row, i, piece);
        const Vector upstream = piece.Load(dy.Row(row) + i);
        dw = hn::MulAdd(upstream, n, dw);
        db = hn::Add(db, upstream);
        const Vector centred = hn::NegMulAdd(n, Splat(mean_gn[row - first]),
                                             hn::MulSub(upstream, w, Splat(mean_g[row - first])));
        piece.Store(hn::Mul(centred, Splat(statistics[2 * row + 1])), dx.Row(row) + i);
      }
      piece.Store(hn::Add(dw, piece.Load(weight_gradient + i)), weight_gradient + i);
      if (bias_gradient != nullptr)
        piece.Store(hn::Add(db, piece.Load(bias_gradient + i)), bias_gradient + i);
    });
    const Matrix done = dx.Rows(first, end - first);
    if (more.data != nullptr) AddRows(done, more.Rows(first, done.rows), done);
    if (addition.by_added.data != nullptr) Copy(done, addition.by_added.Rows(first, done.rows));
  }
}

void LayerNormBackwardOn(Matrix x, const float* weight, const float* statistics, AnyMatrix any_dy,
                         Matrix dx, float* weight_gradient, float* bias_gradient,
                         const AdditionGradients& addition) {
  WithItsType(any_dy, [&](auto dy) HWY_ATTR {
    DifferentiateNorm(x, weight, statistics, dy, dx, weight_gradient, bias_gradient, addition);
  });
}

}  // namespace
}  // namespace uelu::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace uelu::kernels {

HWY_EXPORT(LayerNormForwardOn);
HWY_EXPORT(LayerNormBackwardOn);

void LayerNormForward(Matrix x, const float* weight, const float* bias, float epsilon, AnyMatrix y,
                      float* statistics, const Addition& addition) {
  HWY_DYNAMIC_DISPATCH(LayerNormForwardOn)(x, weight, bias, epsilon, y, statistics, addition);
}

void LayerNormBackward(Matrix x, const float* weight, const float* statistics, AnyMatrix dy,
                       Matrix dx, float* weight_gradient, float* bias_gradient,
                       const AdditionGradients& addition) {
  HWY_DYNAMIC_DISPATCH(LayerNormBackwardOn)(x, weight, statistics, dy, dx, weight_gradient,
                                            bias_gradient, addition);
}

}  // namespace uelu::kernels
#endif
