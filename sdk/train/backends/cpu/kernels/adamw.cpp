#include "sdk/train/backends/cpu/kernels/adamw.hpp"

#include <algorithm>

#include "sdk/train/backends/cpu/kernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace uelu::kernels::HWY_NAMESPACE {
namespace {

double GatherGradientsOn(std::span<float* const> gradients, std::int64_t count) {
  constexpr std::int64_t kRun = 1024;  // Short enough for a sum in float32.
  double total = 0;
  for (std::int64_t first = 0; first < count; first += kRun) {
    Vector squares = Splat(0);
    ForEachPiece(std::min(kRun, count - first), [&](std::int64_t i, auto piece) HWY_ATTR {
      Vector sum = piece.Load(gradients[0] + first + i);
      for (float* other : gradients.subspan(1)) {
        sum = hn::Add(sum, piece.Load(other + first + i));
        piece.Store(Splat(0), other + first + i);
      }
      piece.Store(sum, gradients[0] + first + i);
      squares = hn::MulAdd(sum, sum, squares);
    });
    total += Sum(squares);
  }
  return total;
}

void AdamWOn(const AdamWStep& step, float* weight, float* gradient, float* m, float* v,
             std::int64_t count) {
  const auto splat = [](double value) HWY_ATTR { return Splat(static_cast<float>(value)); };
  const Vector clip = splat(step.clip);
  const Vector keep = splat(step.keep);
  const Vector step_size = splat(step.step_size);
  const Vector correction = splat(step.correction);
  const Vector first_rate = splat(1 - step.beta1), second_rate = splat(1 - step.beta2);
  const Vector epsilon = splat(step.epsilon);
  ForEachPiece(count, [&](std::int64_t i, auto piece) HWY_ATTR {
    const Vector g = hn::Mul(piece.Load(gradient + i), clip);
    Vector mean = piece.Load(m + i);
    Vector square = piece.Load(v + i);
    mean = hn::MulAdd(hn::Sub(g, mean), first_rate, mean);
    square = hn::MulAdd(hn::MulSub(g, g, square), second_rate, square);
    const Vector direction = hn::Div(mean, hn::MulAdd(hn::Sqrt(square), correction, epsilon));
    piece.Store(hn::NegMulAdd(step_size, direction, hn::Mul(piece.Load(weight + i), keep)),
                weight + i);
    piece.Store(mean, m + i);
    piece.Store(square, v + i);
    piece.Store(Splat(0), gradient + i);
  });
}

}  // namespace
}  // namespace uelu::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace uelu::kernels {

HWY_EXPORT(GatherGradientsOn);
HWY_EXPORT(AdamWOn);

double GatherGradients(std::span<float* const> gradients, std::int64_t count) {
  return HWY_DYNAMIC_DISPATCH(GatherGradientsOn)(gradients, count);
}

void AdamW(const AdamWStep& step, float* weight, float* gradient, float* m, float* v,
           std::int64_t count) {
  HWY_DYNAMIC_DISPATCH(AdamWOn)(step, weight, gradient, m, v, count);
}

}  // namespace uelu::kernels
#endif
