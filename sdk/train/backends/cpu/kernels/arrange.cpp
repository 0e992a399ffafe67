#include "sdk/train/backends/cpu/kernels/arrange.hpp"

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "sdk/train/backends/cpu/kernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace uelu::kernels::HWY_NAMESPACE {
namespace {

template <typename From, typename To>
HWY_INLINE void CopyRows(MatrixOf<From> from, MatrixOf<To> to) {
  for (std::int64_t row = 0; row < from.rows; ++row) {
    const From* source = from.Row(row);
    To* target = to.Row(row);
    ForEachPiece(from.columns, [&](std::int64_t i, auto piece)
                                   HWY_ATTR { piece.Store(piece.Load(source + i), target + i); });
  }
}

void CopyOn(AnyMatrix from, AnyMatrix to) {
  WithItsType(from, [&](auto source) HWY_ATTR {
    WithItsType(to, [&](auto target) HWY_ATTR { CopyRows(source, target); });
  });
}

// Interleaving the first half of the rows with the second rotates the bits of an element's (row,
// column) index by one, so log2(lanes) rounds swap the two. It is not inlined, because the compiler
// would then keep row pointers on the stack, and updating them would stall behind the stores.
template <typename From, typename To, typename Piece>
HWY_NOINLINE void TransposeSquare(const MatrixOf<From>& source, const MatrixOf<To>& target,
                                  Piece row_piece, Piece column_piece) {
  constexpr bool kFull = std::is_same_v<Piece, FullVector>;
  const MatrixOf<From> from = source;
  const MatrixOf<To> to = target;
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

template <typename From, typename To>
void TransposeSquares(MatrixOf<From> from, MatrixOf<To> to) {
  for (std::int64_t row = 0; row < from.rows; row += kLanes) {
    const std::int64_t rows = std::min(kLanes, from.rows - row);
    for (std::int64_t column = 0; column < from.columns; column += kLanes) {
      const std::int64_t columns = std::min(kLanes, from.columns - column);
      const MatrixOf<From> source = from.Rows(row, rows).Columns(column, columns);
      const MatrixOf<To> target = to.Rows(column, columns).Columns(row, rows);
      if (from.stride == from.columns && to.stride == to.columns) {
        // Contiguous matrices are samples of a batch, and the next sample follows in memory.
        const std::int64_t done = row * from.columns + column * rows;
        Prefetch(from.Row(from.rows) + done, rows * columns);
        Prefetch(to.Row(to.rows) + done, rows * columns);
      }
      if (rows == kLanes && columns == kLanes) {
        TransposeSquare(source, target, FullVector{}, FullVector{});
      } else {
        TransposeSquare(source, target, PartialVector{static_cast<std::size_t>(columns)},
                        PartialVector{static_cast<std::size_t>(rows)});
      }
    }
  }
}

void TransposeOn(AnyMatrix from, AnyMatrix to) {
  WithItsType(from, [&](auto source) HWY_ATTR {
    WithItsType(to, [&](auto target) HWY_ATTR { TransposeSquares(source, target); });
  });
}

// A widened bf16 is the upper half of its lane. The lower half gets the earlier row's value.
void PairRowsOn(Bf16Matrix from, Matrix to) {
  const hn::RebindToUnsigned<Floats> words;
  const auto pair = [&](std::int64_t row, auto has_next) HWY_ATTR {
    const Bf16* source = from.Row(row);
    float* target = to.Row(row / 2);
    ForEachPiece(from.columns, [&](std::int64_t i, auto piece) HWY_ATTR {
      const auto first = hn::ShiftRight<16>(hn::BitCast(words, piece.Load(source + i)));
      const Vector next = has_next ? piece.Load(source + from.stride + i) : Splat(0);
      piece.Store(hn::Or(hn::BitCast(kFloats, first), next), target + i);
    });
  };
  for (std::int64_t row = 0; row + 1 < from.rows; row += 2) pair(row, std::true_type{});
  if (from.rows % 2 != 0) pair(from.rows - 1, std::false_type{});
}

template <typename T>
HWY_INLINE void SumColumns(MatrixOf<T> matrix, float* sums) {
  // A few rows at a time. One at a time would store more, and all at once would defeat the
  // prefetcher.
  constexpr std::int64_t kRows = 8;
  for (std::int64_t first = 0; first < matrix.rows; first += kRows) {
    const MatrixOf<T> rows = matrix.Rows(first, std::min(kRows, matrix.rows - first));
    ForEachPiece(matrix.columns, [&](std::int64_t i, auto piece) HWY_ATTR {
      Vector sum = Splat(0);
      for (std::int64_t row = 0; row < rows.rows; ++row) {
        sum = hn::Add(sum, piece.Load(rows.Row(row) + i));
      }
      piece.Store(hn::Add(sum, piece.Load(sums + i)), sums + i);
    });
  }
}

void AddColumnSumsOn(AnyMatrix matrix, float* sums) {
  WithItsType(matrix, [&](auto typed) HWY_ATTR { SumColumns(typed, sums); });
}

}  // namespace
}  // namespace uelu::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace uelu::kernels {

HWY_EXPORT(CopyOn);
HWY_EXPORT(TransposeOn);
HWY_EXPORT(PairRowsOn);
HWY_EXPORT(AddColumnSumsOn);

void Copy(AnyMatrix from, AnyMatrix to) {
  if (from.data != to.data) HWY_DYNAMIC_DISPATCH(CopyOn)(from, to);
}
void Transpose(AnyMatrix from, AnyMatrix to) { HWY_DYNAMIC_DISPATCH(TransposeOn)(from, to); }

Matrix ColumnsAsSteps(AnyMatrix a, Buffer<float>& room) {
  if (!a.is_bf16()) return a.As<float>();
  const std::int64_t steps = (a.columns + 1) / 2;
  if (a.columns % 2 == 0 && a.stride % 2 == 0 &&
      reinterpret_cast<std::uintptr_t>(a.data) % alignof(float) == 0)
    return {a.As<float>().data, a.rows, steps, a.stride / 2};
  const Matrix pairs{room.Reserve(a.rows * steps), a.rows, steps};
  for (std::int64_t row = 0; row < a.rows; ++row) {
    pairs.Row(row)[steps - 1] = 0;
    std::memcpy(pairs.Row(row), a.Row(row), a.columns * sizeof(Bf16));
  }
  return pairs;
}

void CopyRowsAsSteps(AnyMatrix from, Matrix to) {
  from.is_bf16() ? HWY_DYNAMIC_DISPATCH(PairRowsOn)(from.As<Bf16>(), to) : Copy(from, to);
}

void AddColumnSums(AnyMatrix matrix, float* sums) {
  HWY_DYNAMIC_DISPATCH(AddColumnSumsOn)(matrix, sums);
}

}  // namespace uelu::kernels
#endif
