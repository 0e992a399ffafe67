#include "sdk/train/backends/cpu/kernels/cross_entropy.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

#include "sdk/train/backends/cpu/kernels/arrange.hpp"
#include "sdk/train/backends/cpu/kernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace uelu::kernels::HWY_NAMESPACE {
namespace {

// With smoothing s over C classes, the loss is log(sum(e^x)) - (1 - s) x[target] - s mean(x), and
// its gradient is softmax(x) - (1 - s) onehot - s / C.
Score CrossEntropyOn(AnyMatrix logits, const std::int64_t* targets, double smoothing,
                     double gradient_scale) {
  thread_local Buffer<float> room;
  const std::int64_t classes = logits.columns;
  const double spread = smoothing / static_cast<double>(classes);
  Score score{.count = logits.rows};
  for (std::int64_t row = 0; row < logits.rows; ++row) {
    if (targets[row] == kIgnoredTarget) {
      std::fill_n(logits.Row(row), classes * logits.value_bytes(), std::byte{0});
      continue;
    }
    const Matrix widened = Converted(logits.Rows(row, 1), room);
    float* x = widened.data;
    float* target = x + targets[row];
    const float largest = Largest(x, classes);
    const float margin = *target - largest;
    if (margin == 0 && std::find(x, target, largest) == target) ++score.correct;

    Vector shifted_sum = Splat(0);
    Vector power_sum = Splat(0);
    ForEachPiece(classes, [&](std::int64_t i, auto piece) HWY_ATTR {
      const Vector shifted = hn::Sub(piece.Load(x + i), Splat(largest));
      const Vector power = ExpOfNegative(shifted);
      shifted_sum = hn::Add(shifted_sum, piece.Only(shifted));
      power_sum = hn::Add(power_sum, piece.Only(power));
      piece.Store(power, x + i);
    });
    const double total = Sum(power_sum);
    score.loss += std::log(total) - (1 - smoothing) * margin - spread * Sum(shifted_sum);
    if (gradient_scale == 0) continue;

    const Vector scale = Splat(static_cast<float>(gradient_scale / total));
    const Vector offset = Splat(static_cast<float>(gradient_scale * spread));
    ForEachPiece(classes, [&](std::int64_t i, auto piece) HWY_ATTR {
      piece.Store(hn::MulSub(piece.Load(x + i), scale, offset), x + i);
    });
    *target -= static_cast<float>(gradient_scale * (1 - smoothing));
    Copy(widened, logits.Rows(row, 1));
  }
  return score;
}

}  // namespace
}  // namespace uelu::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace uelu::kernels {

HWY_EXPORT(CrossEntropyOn);

Score CrossEntropy(AnyMatrix logits, const std::int64_t* targets, double smoothing,
                   double gradient_scale) {
  for (std::int64_t row = 0; row < logits.rows; ++row) {
    if (targets[row] >= kIgnoredTarget && targets[row] < logits.columns) continue;
    throw std::out_of_range("the target " + std::to_string(targets[row]) + " is not one of the " +
                            std::to_string(logits.columns) + " classes");
  }
  return HWY_DYNAMIC_DISPATCH(CrossEntropyOn)(logits, targets, smoothing, gradient_scale);
}

}  // namespace uelu::kernels
#endif
