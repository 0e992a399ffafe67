#include "sdk/train/backends/cpu/kernels/attention.hpp"

#include <algorithm>
#include <cmath>

#include "sdk/train/backends/cpu/kernels/arrange.hpp"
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
  AnyMatrix Of(AnyMatrix whole) const { return whole.Rows(first, queries); }

  HWY_INLINE void PrefetchNext(std::int64_t row) const {
    const auto& [query, key, value, output] = head.next;
    for (const AnyMatrix* matrix : {&query, &key, &value, &output}) {
      if (first + row < matrix->rows)
        Prefetch(matrix->Row(first + row), matrix->columns * matrix->value_bytes());
    }
  }

  // Rows are padded to whole vectors, and to an odd number of them to spread over the cache's sets.
  template <typename T>
  MatrixOf<T> Scores(Buffer<T>& buffer) const {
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
template <typename T>
HWY_INLINE void ClearUnseen(T* row, std::int64_t seen, std::int64_t columns) {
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

// Divides each of `from`'s rows by its sum. `to` may be `from`.
template <typename T>
HWY_INLINE void DivideRows(Matrix from, const float* sums, MatrixOf<T> to) {
  for (std::int64_t row = 0; row < to.rows; ++row) {
    const Vector share = Splat(1 / sums[row]);
    ForEachPiece(to.columns, [&](std::int64_t i, auto piece) HWY_ATTR {
      piece.Store(hn::Mul(piece.Load(from.Row(row) + i), share), to.Row(row) + i);
    });
  }
}

// Widens a block's padded matrix to an even number of columns, as a bf16 product needs. The extra
// column is padding that holds zeros.
Bf16Matrix WholePairs(Bf16Matrix padded) { return padded.Columns(0, (padded.columns + 1) / 2 * 2); }

void AttentionForwardOn(const Head& head) {
  thread_local Panels keys;
  thread_local Panels room;
  thread_local Buffer<float> score_buffer;
  thread_local Buffer<Bf16> weight_buffer;
  keys.PackTransposed(head.matrices.key);
  const Strips values = StripsOf(head.matrices.value, room);
  ForEachBlock(head, [&](const Block& block) HWY_ATTR {
    const Matrix scores = block.Scores(score_buffer);
    const AnyMatrix output = block.Of(head.matrices.output);
    float sums[kOpenBlock];
    Multiply(block.Of(head.matrices.query), keys.strips(), scores);
    Exponentiate(block, scores, sums);
    if (output.is_bf16()) {
      const Bf16Matrix weights = WholePairs(block.Scores(weight_buffer));
      DivideRows(scores, sums, weights.Columns(0, hwy::RoundUpTo(block.keys, kLanes)));
      Multiply(weights, values, output);
    } else {
      // Where no weight is rounded, it is less work to divide the output.
      Multiply(scores, values, output);
      DivideRows(output.As<float>(), sums, output.As<float>());
    }
  });
}

// Turns scores into the weights after dropout, and those weights' gradients into the scores'.
// With p the softmax, m the mask and g the gradient: dscore = scale p (m g - sum(p m g)), and that
// sum is the output's dot product with its own gradient.
HWY_INLINE void DifferentiateSoftmax(const Block& block, Matrix output_gradient, Matrix scores,
                                     Matrix gradients) {
  const Matrix output = block.Of(block.head.matrices.output).As<float>();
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

// The same in bf16, where the results go to `weights` and `slopes`. The output was rounded, so
// sum(p m g) is taken in a pass of its own.
HWY_INLINE void DifferentiateSoftmax(const Block& block, Matrix scores, Matrix gradients,
                                     Bf16Matrix weights, Bf16Matrix slopes) {
  float dots[kOpenBlock];
  const Vector scale = Splat(block.scale);
  for (std::int64_t row = 0; row < block.queries; ++row) {
    float* values = scores.Row(row);
    float* terms = gradients.Row(row);
    Bf16* rounded = weights.Row(row);
    block.PrefetchNext(row);
    const Vector log_sum = Splat(block.head.log_sums[block.first + row]);
    const DropoutMask mask = block.MaskOf(row);
    Vector dot = Splat(0);
    ForEachPiece(block.KeysSeenBy(row), [&](std::int64_t i, auto piece) HWY_ATTR {
      const Vector p =
          piece.Only(ExpOfNegative(hn::MulSub(FullVector::Load(values + i), scale, log_sum)));
      const Vector kept = mask.drops() ? hn::Mul(p, DropoutFactors(mask, i)) : p;
      const Vector term = piece.Only(hn::Mul(kept, FullVector::Load(terms + i)));
      dot = hn::Add(dot, term);
      FullVector::Store(p, values + i);
      FullVector::Store(term, terms + i);
      FullVector::Store(kept, rounded + i);
    });
    dots[row] = Sum(dot);
    ClearUnseen(rounded, block.KeysSeenBy(row), block.keys);
  }
  for (std::int64_t row = 0; row < block.queries; ++row) {
    const float* p = scores.Row(row);
    const float* terms = gradients.Row(row);
    Bf16* rounded = slopes.Row(row);
    const Vector dot = Splat(dots[row]);
    const std::int64_t seen = block.KeysSeenBy(row);
    for (std::int64_t i = 0; i < seen; i += kLanes) {
      const Vector slope = hn::NegMulAdd(FullVector::Load(p + i), dot, FullVector::Load(terms + i));
      FullVector::Store(hn::Mul(slope, scale), rounded + i);
    }
    ClearUnseen(rounded, seen, block.keys);
  }
}

// The operands of the products that give the query's, key's and value's gradients: a block's
// weights after dropout, and the gradient of q k'.
struct WeightsAndSlopes {
  AnyMatrix weights;
  AnyMatrix slopes;
  AnyMatrix padded_slopes = slopes;
};

HWY_INLINE WeightsAndSlopes DifferentiateBlock(const Block& block, AnyMatrix output_gradient,
                                               Matrix scores, Matrix gradients) {
  thread_local Buffer<Bf16> weight_buffer;
  thread_local Buffer<Bf16> slope_buffer;
  if (!output_gradient.is_bf16()) {
    DifferentiateSoftmax(block, output_gradient.As<float>(), scores, gradients);
    return {scores, gradients};
  }
  const Bf16Matrix weights = block.Scores(weight_buffer);
  const Bf16Matrix slopes = block.Scores(slope_buffer);
  DifferentiateSoftmax(block, scores, gradients, weights, slopes);
  return {weights, slopes, WholePairs(slopes)};
}

void AttentionBackwardOn(const Head& head, const HeadMatrices& gradients) {
  thread_local Panels room;
  thread_local Panels transposed_keys;
  thread_local Panels transposed_values;
  thread_local Buffer<float> score_buffer;
  thread_local Buffer<float> gradient_buffer;
  thread_local Buffer<float> key_room;
  thread_local Buffer<float> value_room;
  const Strips keys = StripsOf(head.matrices.key, room);
  transposed_keys.PackTransposed(head.matrices.key);
  transposed_values.PackTransposed(head.matrices.value);
  // The blocks' sums are float32, and are rounded at the end.
  const std::int64_t seen = head.causal ? head.matrices.query.rows : head.matrices.key.rows;
  const auto sums_for = [seen](AnyMatrix gradient, Buffer<float>& buffer) {
    return (gradient.is_bf16() ? RoomFor(gradient, buffer) : gradient.As<float>()).Rows(0, seen);
  };
  const Matrix by_key = sums_for(gradients.key, key_room);
  const Matrix by_value = sums_for(gradients.value, value_room);
  Into into = Into::kReplace;
  ForEachBlock(head, [&](const Block& block) HWY_ATTR {
    const AnyMatrix query = block.Of(head.matrices.query);
    const AnyMatrix output_gradient = block.Of(gradients.output);
    const Matrix scores = block.Scores(score_buffer);
    const Matrix by_weights = block.Scores(gradient_buffer);
    Multiply(query, transposed_keys.strips(), scores);
    Multiply(output_gradient, transposed_values.strips(), by_weights);
    const WeightsAndSlopes factors = DifferentiateBlock(block, output_gradient, scores, by_weights);

    Multiply(factors.padded_slopes, keys, block.Of(gradients.query));
    MultiplyTransposed(factors.slopes, query, by_key.Rows(0, block.keys), into);
    MultiplyTransposed(factors.weights, output_gradient, by_value.Rows(0, block.keys), into);
    into = Into::kAdd;
  });
  Copy(by_key, gradients.key);
  Copy(by_value, gradients.value);
}

}  // namespace
}  // namespace uelu::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace uelu::kernels {

HWY_EXPORT(AttentionForwardOn);
HWY_EXPORT(AttentionBackwardOn);

void AttentionForward(const Head& head) { HWY_DYNAMIC_DISPATCH(AttentionForwardOn)(head); }

void AttentionBackward(const Head& head, const HeadMatrices& gradients) {
  HWY_DYNAMIC_DISPATCH(AttentionBackwardOn)(head, gradients);
}

}  // namespace uelu::kernels
#endif
