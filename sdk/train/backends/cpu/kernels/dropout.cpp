#include "sdk/train/backends/cpu/kernels/dropout.hpp"

#include "sdk/train/backends/cpu/kernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace uelu::kernels::HWY_NAMESPACE {
namespace {

void DropoutOn(DropoutMask mask, const float* x, float* y, std::int64_t count) {
  ForEachPiece(count, [&](std::int64_t i, auto piece) HWY_ATTR {
    piece.Store(hn::Mul(piece.Load(x + i), DropoutFactors(mask, i)), y + i);
  });
}

}  // namespace
}  // namespace uelu::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace uelu::kernels {

HWY_EXPORT(DropoutOn);

void Dropout(const DropoutMask& mask, const float* x, float* y, std::int64_t count) {
  HWY_DYNAMIC_DISPATCH(DropoutOn)(mask, x, y, count);
}

}  // namespace uelu::kernels
#endif
