// The sums of a matrix's columns, which are a bias's gradient.
#include "sdk/formula/emit/cuda/prelude.cuh"
#include "sdk/train/backends/cuda/arguments.hpp"

namespace uelu::cuda {

KERNEL column_sums(const Shape shape, const ColumnSumsArguments a) {
  const Range rows = team_rows(block_rows(shape));
  for (Int64 column : padded_columns(shape.columns)) {
    float sums[PACK] = {};
    pipelined(
        column < shape.columns ? rows : Range{}, [&](Int64 row) { return load(&a.x(row, column)); },
        [&](Int64 /*row*/, Pack<sizeof(Stored)> x) { accumulate(sums, x); });
    add_to(a.sums, sums, column, shape.columns);
  }
}

}  // namespace uelu::cuda
