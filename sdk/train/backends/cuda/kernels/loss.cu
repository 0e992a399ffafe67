// The cross-entropy, the count of correct predictions, and the logits' gradient.

// The host defines CLASSES, the logits in a row. If they fit in a team's registers, COLUMNS equals
// CLASSES, and they are read once. A longer row is taken COLUMNS at a time, and read again for the
// gradient.
#ifndef CLASSES
#define CLASSES COLUMNS
#endif

#define RESIDENT_BLOCKS (CLASSES <= 16 * kThreads ? 2 : 1)
#include "sdk/train/backends/cuda/kernels/rows.cuh"

namespace uelu::cuda {

inline constexpr bool kHoldsTheRow = CLASSES <= COLUMNS;

// The number of logits in the piece that begins at column `start`.
__device__ inline int count_from(int start) {
  return CLASSES - start < COLUMNS ? CLASSES - start : COLUMNS;
}

__device__ inline bool is_logit(int start, int i) {
  return column_of(i / PACK * PACK) < count_from(start);
}

// What one thread has found in its own logits of a row.
struct Found {
  __device__ void take(const Share<sizeof(Stored)>& logits, int start, int target) {
    const float before = largest;
    const int first = start + column_of(0);
    int largest_past_first = first_largest - first;
    EACH(i, kShare) {
      if (is_logit(start, i) && logits[i] > largest)
        largest = logits[i], largest_past_first = past_first(i);
      if (past_first(i) == target - first) at_target = logits[i];
      total += logits[i];
    }
    first_largest = first + largest_past_first;
    if (!kHoldsTheRow) sum *= __expf(before - largest);
    EACH(i, kShare) sum += is_logit(start, i) ? __expf(logits[i] - largest) : 0.0f;
  }

  float largest = -3.4028235e38f;  // finite, so that a logit of minus infinity gives no NaN
  int first_largest = 0;
  float sum = 0.0f;  // of the exponentials of each logit less `largest`
  float total = 0.0f, at_target = 0.0f;
};

// Each exponential is taken twice, since keeping it would need more registers. __expf is cheap
// enough for that, and is right to a few ulps for the large terms, which make up the sum.
KERNEL cross_entropy(const Shape shape, const CrossEntropyArguments a) {
  const float spread = a.label_smoothing * (1.0f / CLASSES), kept = 1.0f - a.label_smoothing;
  float loss = 0.0f, correct = 0.0f;
  for (Int64 tile : tiles(shape)) {
    const Int64 row = tile + team();
    const bool exists = row < shape.rows;
    const int target = exists ? (int)a.targets[row] : -1;
    const auto piece = [&](int start) {
      return load_share(a.logits.row(row) + start, exists ? count_from(start) : 0);
    };
    Found own;
    Share<sizeof(Stored)> logits;
#pragma unroll 1
    for (int start = 0; start < CLASSES; start += COLUMNS)
      own.take(logits = piece(start), start, target);
    const float largest = team_max(own.largest);
    const float sum = team_sum(own.sum * __expf(own.largest - largest));
    // The prediction is the first column that has the largest logit.
    const float predicted =
        -team_max(own.largest == largest ? (float)-own.first_largest : lowest());
    const float smoothing =
        spread != 0.0f ? a.label_smoothing * largest - spread * team_sum(own.total) : 0.0f;
    if (target >= 0 && target / PACK % TEAM == member()) {
      loss += logf(sum) + kept * (largest - own.at_target) + smoothing;
      correct += predicted == (float)target;
    }
    if (!a.by_logits) continue;

    const float scale = target >= 0 ? a.gradient_scale : 0.0f, factor = scale / sum;
#pragma unroll 1
    for (int start = 0; start < CLASSES; start += COLUMNS) {
      if (!kHoldsTheRow) logits = piece(start);
      float slopes[kShare];
      EACH(i, kShare) {
        const bool is_target = past_first(i) == target - start - column_of(0);
        slopes[i] = fmaf(__expf(logits[i] - largest), factor,
                         is_target ? -scale * (spread + kept) : -scale * spread);
      }
      store_share(a.by_logits.row(row) + start, slopes, exists ? count_from(start) : 0);
    }
  }
  add_all_to(a.score, loss, kLoss);
  add_all_to(a.score, correct, kCorrect);
}

}  // namespace uelu::cuda
