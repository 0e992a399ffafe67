#include "sdk/train/backends/cpu/kernels/arrange.hpp"

#include <algorithm>
#include <type_traits>

#include "sdk/train/backends/cpu/kernels/lanes-inl.hpp"
#include "sdk/train/backends/cpu/kernels/pairs-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace uelu::kernels::HWY_NAMESPACE {
namespace {

void CopyOn(Matrix from, Matrix to) {
  for (std::int64_t row = 0; row < from.rows; ++row) {
    const float* source = from.Row(row);
    float* target = to.Row(row);
    ForEachPiece(from.columns, [&](std::int64_t i, auto piece)
                                   HWY_ATTR { piece.Store(piece.Load(source + i), target + i); });
  }
}

// Interleaving the first half of the rows with the second rotates the bits of an element's (row,
// column) index by one, so log2(lanes) rounds swap the two. It is not inlined, because the compiler
// would then keep row pointers on the stack, and updating them would stall behind the stores.
template <typename Piece>
HWY_NOINLINE void TransposeSquare(const Matrix& source, const Matrix& target, Piece row_piece,
                                  Piece column_piece) {
  constexpr bool kFull = std::is_same_v<Piece, FullVector>;
  const Matrix from = source;
  const Matrix to = target;
  Vector rows[kLanes];
#pragma GCC unroll 16
  for (std::int64_t i = 0; i < kLanes; ++i) {
    rows[i] = kFull || i < from.rows ? row_piece.Load(from.Row(i)) : Splat(0);
  }
#pragma GCC unroll 4
  for (std::int64_t round = 1; round < kLanes; round *= 2) {
    Vector mixed[kLanes];
#pragma GCC unroll 8
    for (std::int64_t i = 0; i < kLanes / 2; ++i) {
      mixed[2 * i] = hn::InterleaveWholeLower(kFloats, rows[i], rows[i + kLanes / 2]);
      mixed[2 * i + 1] = hn::InterleaveWholeUpper(kFloats, rows[i], rows[i + kLanes / 2]);
    }
#pragma GCC unroll 16
    for (std::int64_t i = 0; i < kLanes; ++i) rows[i] = mixed[i];
  }
#pragma GCC unroll 16
  for (std::int64_t i = 0; i < kLanes; ++i) {
    if (kFull || i < from.columns) column_piece.Store(rows[i], to.Row(i));
  }
}

void TransposeOn(Matrix from, Matrix to) {
  for (std::int64_t row = 0; row < from.rows; row += kLanes) {
    const std::int64_t rows = std::min(kLanes, from.rows - row);
    for (std::int64_t column = 0; column < from.columns; column += kLanes) {
      const std::int64_t columns = std::min(kLanes, from.columns - column);
      float* source = from.Row(row) + column;
      const Matrix target = to.Rows(column, columns).Columns(row, rows);
      if (from.stride == from.columns && to.stride == to.columns) {
        // Contiguous matrices are samples of a batch, and the next sample follows in memory.
        const std::int64_t done = row * from.columns + column * rows;
        Prefetch(from.Row(from.rows) + done, rows * columns);
        Prefetch(to.Row(to.rows) + done, rows * columns);
      }
      if (rows == kLanes && columns == kLanes) {
        TransposeSquare({source, kLanes, kLanes, from.stride}, target, FullVector{}, FullVector{});
      } else {
        TransposeSquare({source, rows, columns, from.stride}, target,
                        PartialVector{static_cast<std::size_t>(columns)},
                        PartialVector{static_cast<std::size_t>(rows)});
      }
    }
  }
}

void RoundAndPairColumnsOn(Matrix from, Matrix to) { PairColumns(from, to); }
void RoundAndPairRowsOn(Matrix from, Matrix to) { PairRows(from, to); }

void CopyRoundedToBf16On(Matrix from, Matrix to) {
  const hn::Rebind<hwy::bfloat16_t, Floats> halves;
  for (std::int64_t row = 0; row < from.rows; ++row) {
    const float* source = from.Row(row);
    float* target = to.Row(row);
    ForEachPiece(from.columns, [&](std::int64_t i, auto piece) HWY_ATTR {
      piece.Store(hn::PromoteTo(kFloats, hn::DemoteTo(halves, piece.Load(source + i))), target + i);
    });
  }
}

void AddColumnSumsOn(Matrix matrix, float* sums) {
  // A few rows at a time. One at a time would store more, and all at once would defeat the
  // prefetcher.
  constexpr std::int64_t kRows = 8;
  for (std::int64_t first = 0; first < matrix.rows; first += kRows) {
    const Matrix rows = matrix.Rows(first, std::min(kRows, matrix.rows - first));
    ForEachPiece(matrix.columns, [&](std::int64_t i, auto piece) HWY_ATTR {
      Vector sum = Splat(0);
      for (std::int64_t row = 0; row < rows.rows; ++row) {
        sum = hn::Add(sum, piece.Load(rows.Row(row) + i));
      }
      piece.Store(hn::Add(sum, piece.Load(sums + i)), sums + i);
    });
  }
}

}  // namespace
}  // namespace uelu::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace uelu::kernels {

HWY_EXPORT(CopyOn);
HWY_EXPORT(TransposeOn);
HWY_EXPORT(RoundAndPairColumnsOn);
HWY_EXPORT(RoundAndPairRowsOn);
HWY_EXPORT(CopyRoundedToBf16On);
HWY_EXPORT(AddColumnSumsOn);

void Copy(Matrix from, Matrix to) { HWY_DYNAMIC_DISPATCH(CopyOn)(from, to); }
void Transpose(Matrix from, Matrix to) { HWY_DYNAMIC_DISPATCH(TransposeOn)(from, to); }
void RoundAndPairColumns(Matrix from, Matrix to) {
  HWY_DYNAMIC_DISPATCH(RoundAndPairColumnsOn)(from, to);
}
void RoundAndPairRows(Matrix from, Matrix to) {
  HWY_DYNAMIC_DISPATCH(RoundAndPairRowsOn)(from, to);
}
void CopyRoundedToBf16(Matrix from, Matrix to) {
  HWY_DYNAMIC_DISPATCH(CopyRoundedToBf16On)(from, to);
}
void AddColumnSums(Matrix matrix, float* sums) {
  HWY_DYNAMIC_DISPATCH(AddColumnSumsOn)(matrix, sums);
}

}  // namespace uelu::kernels
#endif
