#include "sdk/train/backends/cpu/kernels/dropout.hpp"

#include "sdk/train/backends/cpu/kernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace uelu::kernels::HWY_NAMESPACE {
namespace {

template <typename T>
void DropoutOn(DropoutMask mask, const T* x, T* y, std::int64_t count) {
  ForEachPiece(count, [&](std::int64_t i, auto piece) HWY_ATTR {
    piece.Store(hn::Mul(piece.Load(x + i), DropoutFactors(mask, i)), y + i);
  });
}

}  // namespace
}  // namespace uelu::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace uelu::kernels {

void Dropout(const DropoutMask& mask, const float* x, float* y, std::int64_t count) {
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(DropoutOn<float>)(mask, x, y, count);
}

void Dropout(const DropoutMask& mask, const Bf16* x, Bf16* y, std::int64_t count) {
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(DropoutOn<Bf16>)(mask, x, y, count);
}

}  // namespace uelu::kernels
#endif
