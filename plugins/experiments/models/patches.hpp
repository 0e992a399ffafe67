// How both image models see an image.
#ifndef UELU_PLUGINS_EXPERIMENTS_MODELS_PATCHES_HPP_
#define UELU_PLUGINS_EXPERIMENTS_MODELS_PATCHES_HPP_

#include <ATen/core/Tensor.h>

#include <cstdint>

#include "plugins/experiments/data/images.hpp"

namespace uelu::experiments {

inline constexpr std::int64_t kPatchSide = 4;
inline constexpr std::int64_t kPatchesAcross = data::kImageSide / kPatchSide;
inline constexpr std::int64_t kPatches = kPatchesAcross * kPatchesAcross;
inline constexpr std::int64_t kPatchValues = 3 * kPatchSide * kPatchSide;

// Patches in row-major order; within one, the values go by channel, then row, then column.
inline at::Tensor CutIntoPatches(const at::Tensor& images) {
  return images.view({-1, 3, kPatchesAcross, kPatchSide, kPatchesAcross, kPatchSide})
      .permute({0, 2, 4, 1, 3, 5})
      .reshape({-1, kPatches, kPatchValues});
}

}  // namespace uelu::experiments

#endif  // UELU_PLUGINS_EXPERIMENTS_MODELS_PATCHES_HPP_
