#include "sdk/train/backends/cpu/kernels/attention.hpp"

#include <algorithm>
#include <cmath>

#include "sdk/train/backends/cpu/kernels/lanes-inl.hpp"
#include "sdk/train/backends/cpu/kernels/matmul.hpp"

HWY_BEFORE_NAMESPACE();
namespace uelu::kernels::HWY_NAMESPACE {
namespace {

constexpr std::int64_t kCausalBlock = 48;
constexpr std::int64_t kOpenBlock = 96;

// Some of a head's queries, and the keys that the last of them sees.
struct Block {
  const Head& head;
  std::int64_t first;
  std::int64_t queries;
  std::int64_t keys = head.causal ? first + queries : head.matrices.key.rows;
  float scale = 1 / std::sqrt(static_cast<float>(head.matrices.key.columns));

  std::int64_t KeysSeenBy(std::int64_t row) const { return head.causal ? first + row + 1 : keys; }
  DropoutMask MaskOf(std::int64_t row) const {
    return head.dropout.From((first + row) * head.matrices.key.rows);
  }
  Matrix Of(Matrix whole) const { return whole.Rows(first, queries); }

  HWY_INLINE void PrefetchNext(std::int64_t row) const {
    const auto& [query, key, value, output] = head.next;
    for (const Matrix* matrix : {&query, &key, &value, &output}) {
      if (first + row < matrix->rows) Prefetch(matrix->Row(first + row), matrix->columns);
    }
  }

  // Rows are padded to whole vectors, and to an odd number of them to spread over the cache's sets.
  Matrix Scores(Buffer<float>& buffer) const {
    const std::int64_t stride = (hwy::DivCeil(keys, kLanes) | 1) * kLanes;
    return {buffer.Reserve(queries * stride), queries, keys, stride};
  }
};

// Visits the last block first. It sees every key that any block sees, so the backward pass can
// write the keys' gradients for it and add to them for the others.
template <typename Visit>
HWY_INLINE void ForEachBlock(const Head& head, const Visit& visit) {
  const std::int64_t size = head.causal ? kCausalBlock : kOpenBlock;
  const std::int64_t queries = head.matrices.query.rows;
  for (std::int64_t first = (queries - 1) / size * size; first >= 0; first -= size) {
    visit(Block{head, first, std::min(size, queries - first)});
  }
}

// Zeroes the vectors of a padded row that lie wholly past the first `seen` values.
HWY_INLINE void ClearUnseen(float* row, std::int64_t seen, std::int64_t columns) {
  for (std::int64_t i = hwy::DivCeil(seen, kLanes) * kLanes; i < columns; i += kLanes) {
    FullVector::Store(Splat(0), row + i);
  }
}

// Turns scores into weights that still have to be divided by `sums`.
HWY_INLINE void Exponentiate(const Block& block, Matrix scores, float* sums) {
  float* log_sums = block.head.log_sums + block.first;
  for (std::int64_t row = 0; row < block.queries; ++row) {
    log_sums[row] = Largest(scores.Row(row), block.KeysSeenBy(row)) * block.scale;
  }
  const Vector scale = Splat(block.scale);
  for (std::int64_t row = 0; row < block.queries; ++row) {
    float* values = scores.Row(row);
    block.PrefetchNext(row);
    const Vector largest = Splat(log_sums[row]);
    const DropoutMask mask = block.MaskOf(row);
    Vector sum = Splat(0);
    ForEachPiece(block.KeysSeenBy(row), [&](std::int64_t i, auto piece) HWY_ATTR {
      Vector weight =
          piece.Only(ExpOfNegative(hn::MulSub(FullVector::Load(values + i), scale, largest)));
      sum = hn::Add(sum, weight);
      if (mask.drops()) weight = hn::Mul(weight, DropoutFactors(mask, i));
      FullVector::Store(weight, values + i);
    });
    ClearUnseen(values, block.KeysSeenBy(row), block.keys);
    sums[row] = Sum(sum);
  }
  for (std::int64_t row = 0; row < block.queries; ++row) log_sums[row] += std::log(sums[row]);
}

void RotateOn(Matrix rows, const float* table, Turn turn) {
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

void QkNormForwardOn(Matrix rows, float epsilon, float* scales) {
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

// With n the normed row and g its gradient: dx = (g - n mean(g n)) / RMS.
void QkNormBackwardOn(Matrix normed, const float* scales, Matrix gradient) {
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

void AttentionForwardOn(const Head& head) {
  thread_local Panels keys;
  thread_local Panels room;
  thread_local Buffer<float> buffer;
  keys.PackTransposed(head.matrices.key);
  const Strips values = StripsOf(head.matrices.value, room);
  ForEachBlock(head, [&](const Block& block) HWY_ATTR {
    const Matrix scores = block.Scores(buffer);
    const Matrix output = block.Of(head.matrices.output);
    float sums[kOpenBlock];
    Multiply(block.Of(head.matrices.query), keys.strips(), scores);
    Exponentiate(block, scores, sums);
    Multiply(scores, values, output);
    for (std::int64_t row = 0; row < block.queries; ++row) {
      const Vector share = Splat(1 / sums[row]);
      ForEachPiece(output.columns, [&](std::int64_t i, auto piece) HWY_ATTR {
        piece.Store(hn::Mul(piece.Load(output.Row(row) + i), share), output.Row(row) + i);
      });
    }
  });
}

// Turns scores into the weights after dropout, and those weights' gradients into the scores'.
// With p the softmax, m the mask and g the gradient: dscore = scale p (m g - sum(p m g)), and that
// sum is the output's dot product with its own gradient.
HWY_INLINE void DifferentiateSoftmax(const Block& block, Matrix output_gradient, Matrix scores,
                                     Matrix gradients) {
  const Matrix output = block.Of(block.head.matrices.output);
  float dots[kOpenBlock];
  for (std::int64_t row = 0; row < block.queries; ++row) {
    Vector dot = Splat(0);
    ForEachPiece(output.columns, [&](std::int64_t i, auto piece) HWY_ATTR {
      dot = hn::MulAdd(piece.Load(output.Row(row) + i), piece.Load(output_gradient.Row(row) + i),
                       dot);
    });
    dots[row] = Sum(dot);
  }
  const Vector scale = Splat(block.scale);
  for (std::int64_t row = 0; row < block.queries; ++row) {
    float* values = scores.Row(row);
    float* slopes = gradients.Row(row);
    block.PrefetchNext(row);
    const Vector log_sum = Splat(block.head.log_sums[block.first + row]);
    const Vector dot = Splat(dots[row]);
    const DropoutMask mask = block.MaskOf(row);
    ForEachPiece(block.KeysSeenBy(row), [&](std::int64_t i, auto piece) HWY_ATTR {
      const Vector p = ExpOfNegative(hn::MulSub(FullVector::Load(values + i), scale, log_sum));
      const Vector kept = mask.drops() ? hn::Mul(p, DropoutFactors(mask, i)) : p;
      const Vector slope = hn::NegMulAdd(p, dot, hn::Mul(kept, FullVector::Load(slopes + i)));
      FullVector::Store(piece.Only(kept), values + i);
      FullVector::Store(piece.Only(hn::Mul(slope, scale)), slopes + i);
    });
    ClearUnseen(values, block.KeysSeenBy(row), block.keys);
    ClearUnseen(slopes, block.KeysSeenBy(row), block.keys);
  }
}

void AttentionBackwardOn(const Head& head, const HeadMatrices& gradients) {
  thread_local Panels room;
  thread_local Panels transposed_keys;
  thread_local Panels transposed_values;
  thread_local Buffer<float> weight_buffer;
  thread_local Buffer<float> slope_buffer;
  const Strips keys = StripsOf(head.matrices.key, room);
  transposed_keys.PackTransposed(head.matrices.key);
  transposed_values.PackTransposed(head.matrices.value);
  Into into = Into::kReplace;
  ForEachBlock(head, [&](const Block& block) HWY_ATTR {
    const Matrix query = block.Of(head.matrices.query);
    const Matrix output_gradient = block.Of(gradients.output);
    const Matrix weights = block.Scores(weight_buffer);
    const Matrix slopes = block.Scores(slope_buffer);
    Multiply(query, transposed_keys.strips(), weights);
    Multiply(output_gradient, transposed_values.strips(), slopes);
    DifferentiateSoftmax(block, output_gradient, weights, slopes);

    Multiply(slopes, keys, block.Of(gradients.query));
    MultiplyTransposed(slopes, query, gradients.key.Rows(0, block.keys), into);
    MultiplyTransposed(weights, output_gradient, gradients.value.Rows(0, block.keys), into);
    into = Into::kAdd;
  });
}

}  // namespace
}  // namespace uelu::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace uelu::kernels {

HWY_EXPORT(RotateOn);
HWY_EXPORT(QkNormForwardOn);
HWY_EXPORT(QkNormBackwardOn);
HWY_EXPORT(AttentionForwardOn);
HWY_EXPORT(AttentionBackwardOn);

void Rotate(Matrix rows, const float* table, Turn turn) {
  HWY_DYNAMIC_DISPATCH(RotateOn)(rows, table, turn);
}

void QkNormForward(Matrix rows, float epsilon, float* scales) {
  HWY_DYNAMIC_DISPATCH(QkNormForwardOn)(rows, epsilon, scales);
}

void QkNormBackward(Matrix normed, const float* scales, Matrix gradient) {
  HWY_DYNAMIC_DISPATCH(QkNormBackwardOn)(normed, scales, gradient);
}

void AttentionForward(const Head& head) { HWY_DYNAMIC_DISPATCH(AttentionForwardOn)(head); }

void AttentionBackward(const Head& head, const HeadMatrices& gradients) {
  HWY_DYNAMIC_DISPATCH(AttentionBackwardOn)(head, gradients);
}

}  // namespace uelu::kernels
#endif
