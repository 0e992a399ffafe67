#include "sdk/train/layers/dropout.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>

namespace uelu::train {
namespace {

using kernels::DropoutMask;

// The mask's hash in LibTorch, which has only signed 32-bit arithmetic. It wraps in the same way.
Tensor PlainFactors(const DropoutMask& mask, const Tensor& x) {
  const auto word = [](std::uint32_t bits) { return static_cast<std::int32_t>(bits); };
  const auto fold = [](Tensor& hash, int bits) {
    hash.bitwise_xor_(hash.bitwise_right_shift(bits).bitwise_and_((1 << (32 - bits)) - 1));
  };
  Tensor hash = at::arange(x.numel(), x.options().dtype(at::kInt));
  hash.add_(word(mask.counter)).mul_(word(DropoutMask::kSpread));
  fold(hash, 16);
  hash.bitwise_xor_(word(mask.key)).mul_(word(DropoutMask::kFirstMix));
  fold(hash, 15);
  hash.mul_(word(DropoutMask::kSecondMix));
  return hash.ge(mask.threshold).to(at::kFloat).mul_(mask.scale).view(x.sizes());
}

}  // namespace

DropoutMask Dropout::MaskFor(const Pass& pass, std::int64_t elements_per_sample) const {
  if (!pass.dropout || rate_ == 0) return {};
  const DropoutMask mask = DropoutMask::Of(rate_, (*pass.dropout)[name_].bits());
  if (pass.observer.dropout) pass.observer.dropout(name_, mask);
  return mask.From(pass.first_sample * elements_per_sample);
}

Tensor Dropout::operator()(const Pass& pass, const Tensor& x) const {
  const DropoutMask mask = MaskFor(pass, x.numel() / x.size(0));
  if (!mask.drops()) return x;
  if (!pass.tuned) return x * PlainFactors(mask, x);

  const auto apply = [mask](const Tensor& input) {
    Tensor output = Empty(input.sizes());
    kernels::Dropout(mask, input.data_ptr<float>(), output.data_ptr<float>(), input.numel());
    return output;
  };
  return Differentiable(apply(x.contiguous()), {x},
                        [apply](const Tensor& dy) { return std::vector{apply(dy)}; });
}

}  // namespace uelu::train
