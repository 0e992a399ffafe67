#include "sdk/train/backends/cuda/step_values.hpp"

#include <ATen/ops/zeros.h>

#include <algorithm>
#include <bit>

#include "sdk/train/learners/batch.hpp"

namespace uelu::cuda {
namespace {

std::int32_t WordOf(double value) { return std::bit_cast<std::int32_t>(static_cast<float>(value)); }

}  // namespace

StepValues::StepValues(const train::Blueprint& blueprint, const train::Optimisers& optimisers,
                       c10::Device device)
    : starts_{kParameterSlots * std::ssize(blueprint.slots())} {
  for (const auto& optimiser : optimisers)
    starts_.push_back(starts_.back() + std::ssize(optimiser->Coefficients(0, 1)));
  // There is room for a key for each weight, since every model has fewer dropout layers than that.
  words_ = at::zeros({starts_.back() + 2 * std::ssize(blueprint.weights())}, at::kInt);
  sent_ = words_.to(device);
}

void StepValues::Set(const train::Pass& pass) {
  for (std::int64_t slot = 0; slot < std::ssize(pass.parameters); ++slot) {
    std::ranges::transform(pass.parameters[slot],
                           words_.data_ptr<std::int32_t>() + slot * kParameterSlots, WordOf);
  }
  dropout_ = pass.dropout;
}

void StepValues::SetCoefficients(std::size_t optimiser, const std::vector<double>& coefficients) {
  std::ranges::transform(coefficients, words_.data_ptr<std::int32_t>() + starts_[optimiser],
                         WordOf);
}

void StepValues::Send() {
  std::int32_t* key = words_.data_ptr<std::int32_t>() + starts_.back();
  for (std::size_t i = 0; dropout_ && i < dropout_layers_.size(); ++i) {
    const auto mask = train::DropoutMask::Of(0, (*dropout_)[dropout_layers_[i]].bits());
    *key++ = static_cast<std::int32_t>(mask.counter);
    *key++ = static_cast<std::int32_t>(mask.key);
  }
  sent_.copy_(train::Staged(words_, sent_.device()), /*non_blocking=*/true);
}

at::Tensor StepValues::coefficients(std::size_t optimiser) const {
  return sent_.slice(0, starts_[optimiser], starts_[optimiser + 1]).view(at::kFloat);
}

at::Tensor StepValues::parameters(std::size_t slot) const {
  return sent_.narrow(0, slot * kParameterSlots, kParameterSlots).view(at::kFloat);
}

Mask StepValues::OnDevice(const train::DropoutMask& mask) {
  const auto index = std::ranges::find(dropout_layers_, mask.layer) - dropout_layers_.begin();
  if (index == std::ssize(dropout_layers_)) {
    dropout_layers_.emplace_back(mask.layer);
    Send();
  }
  return {sent_.narrow(0, starts_.back() + 2 * index, 2),
          mask.threshold,
          mask.scale,
          mask.kSpread,
          mask.kFirstMix,
          mask.kSecondMix};
}

}  // namespace uelu::cuda
