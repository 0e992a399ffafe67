// Splits attention's packed inputs into heads, applying QK norm and rotary positions, and packs
// their gradients in the backward pass. A row here is one head's query, key or value at one
// position.
#include "sdk/train/backends/cuda/kernels/rows.cuh"

// Rotation pairs each value of a row's first half with one of its second. The host then defines
// HALVES as 2 and COLUMNS as the length of a half, so that one thread holds both. Else HALVES is 1.
#ifndef HALVES
#define HALVES 2
#endif

namespace uelu::cuda {

inline constexpr int kHeadSize = HALVES * COLUMNS;

struct HeadRow {
  __device__ HeadRow(unsigned row, Shape shape, const HeadsArguments& a)
      : token(row / (a.parts * a.heads)),
        in_token(row % (a.parts * a.heads)),
        part(in_token / a.heads),
        position(token % a.positions),
        count(row < shape.rows ? COLUMNS : 0),
        offset(Int64{in_token} * kHeadSize),
        sample(token / a.positions),
        head(in_token % a.heads) {}

  __device__ bool is_value() const { return part == 2; }

  template <typename T>
  __device__ T* in(Array<T> packed) const {
    return packed.row(token) + offset;
  }
  template <typename T>
  __device__ T* in(const Heads<T>& query, const Heads<T>& key, const Heads<T>& value) const {
    const Heads<T> heads = part == 0 ? query : part == 1 ? key : value;
    return heads.array.values + sample * heads.sample_stride + head * heads.head_stride +
           position * heads.position_stride;
  }

  unsigned token, in_token, part, position;
  int count;
  Int64 offset;
  unsigned sample, head;
};

struct Head {
  __device__ void load_from(const Stored* row, int count) {
    Share<sizeof(Stored)> shares[HALVES];
    EACH(half, HALVES) shares[half] = load_share(row + half * COLUMNS, count);
    EACH(half, HALVES) EACH(i, kShare) values[half][i] = shares[half][i];
  }
  __device__ void store_to(Stored* row, int count) const {
    EACH(half, HALVES) store_share(row + half * COLUMNS, values[half], count);
  }

  __device__ float mean_product(const Head& other) const {
    float sum = 0.0f;
    EACH(half, HALVES) EACH(i, kShare) sum += values[half][i] * other.values[half][i];
    return team_sum(sum) / kHeadSize;
  }

  // `direction` is 1, or -1 to rotate back.
  __device__ void rotate(const HeadRow& row, Input table, float direction) {
    if (HALVES == 1 || row.is_value()) return;
    const auto cosines = load_share(table.row(row.position), COLUMNS);
    const auto sines = load_share(table.row(row.position) + COLUMNS, COLUMNS);
    EACH(i, kShare) {
      const float first = values[0][i], second = values[HALVES - 1][i];
      values[0][i] = first * cosines[i] - direction * second * sines[i];
      values[HALVES - 1][i] = second * cosines[i] + direction * first * sines[i];
    }
  }

  float values[HALVES][kShare];
};

KERNEL split_heads(const Shape shape, const HeadsArguments a) {
  for (Int64 tile : tiles(shape)) {
    const HeadRow row(tile + team(), shape, a);
    Head x;
    x.load_from(row.in(a.packed), row.count);
    if (a.normalises) {
      const float inverse = 1.0f / sqrtf(x.mean_product(x) + a.epsilon);
      EACH(half, HALVES) EACH(i, kShare) x.values[half][i] *= row.is_value() ? 1.0f : inverse;
    }
    x.rotate(row, a.table, 1.0f);
    x.store_to(row.in(a.query, a.key, a.value), row.count);
  }
}

KERNEL split_heads_backward(const Shape shape, const HeadsArguments a) {
  for (Int64 tile : tiles(shape)) {
    const HeadRow row(tile + team(), shape, a);
    Head slopes, x;
    slopes.load_from(row.in(a.by_query, a.by_key, a.by_value), row.count);
    x.load_from(row.in(a.packed), a.normalises && !row.is_value() ? row.count : 0);
    slopes.rotate(row, a.table, -1.0f);
    if (a.normalises) {
      const float inverse = 1.0f / sqrtf(x.mean_product(x) + a.epsilon);
      const float along_x = x.mean_product(slopes) * inverse * inverse;
      EACH(half, HALVES) EACH(i, kShare) {
        float& given = slopes.values[half][i];
        if (!row.is_value()) given = (given - along_x * x.values[half][i]) * inverse;
      }
    }
    slopes.store_to(row.in(a.by_packed), row.count);
  }
}

}  // namespace uelu::cuda
