// What the two image models share: how they cut an image into patches, and their MLPs' names.
#ifndef UELU_PLUGINS_EXPERIMENTS_MODELS_PATCHES_HPP_
#define UELU_PLUGINS_EXPERIMENTS_MODELS_PATCHES_HPP_

#include <cstdint>

#include "plugins/experiments/data/images.hpp"
#include "sdk/train/layers/mlp.hpp"

namespace uelu::experiments {

inline constexpr std::int64_t kPatchSide = 4;
inline constexpr std::int64_t kPatchesAcross = data::kImageSide / kPatchSide;
inline constexpr std::int64_t kPatches = kPatchesAcross * kPatchesAcross;
inline constexpr std::int64_t kPatchValues = 3 * kPatchSide * kPatchSide;

// The Python study's MLP is an nn.Sequential, which numbers its parts. Part 2 is a dropout layer.
inline const train::Mlp::Names kImageMlpNames = {"0", "u", "1", "3"};

// Patches in row-major order; within one, the values go by channel, then row, then column.
inline at::Tensor CutIntoPatches(const at::Tensor& images) {
  return images.view({-1, 3, kPatchesAcross, kPatchSide, kPatchesAcross, kPatchSide})
      .permute({0, 2, 4, 1, 3, 5})
      .reshape({-1, kPatches, kPatchValues});
}

}  // namespace uelu::experiments

#endif  // UELU_PLUGINS_EXPERIMENTS_MODELS_PATCHES_HPP_
