// What the two image models share: how they cut an image into patches, and their MLPs' names.
#ifndef UELU_PLUGINS_EXPERIMENTS_MODELS_PATCHES_HPP_
#define UELU_PLUGINS_EXPERIMENTS_MODELS_PATCHES_HPP_

#include <absl/strings/str_cat.h>

#include <cstdint>

#include "plugins/experiments/data/images.hpp"
#include "sdk/train/layers/mlp.hpp"

namespace uelu::experiments {

inline Setting PatchSizeSetting() {
  return Setting::Integer("patch_size", 0,
                          "Pixels along a patch's side; 0 for about an eighth of image_size")
      .AtLeast(0)
      .AtMost(1024);
}

struct Patches {
  std::int64_t side;
  std::int64_t across;

  // Reads `patch_size` and `image_size`, which is CIFAR-100's if the settings lack it. Throws
  // BadInput.
  static Patches Of(const Settings& settings) {
    const Value* image_size = settings.Find("image_size");
    const std::int64_t image = image_size == nullptr ? data::kImageSide : image_size->integer;
    std::int64_t side = settings.Integer("patch_size");
    if (side == 0) {
      // Take the smallest patches that tile the image with 4 to 8 across, so that the model's cost
      // hardly depends on image_size.
      std::int64_t across = 8;
      while (across >= 4 && image % across != 0) --across;
      if (across < 4) {
        throw BadInput(absl::StrCat("an image_size of ", image,
                                    " does not divide into 4 to 8 patches ",
                                    "across; choose a multiple of 8, or set patch_size"));
      }
      side = image / across;
    }
    if (image % side != 0) {
      throw BadInput(absl::StrCat("patches of ", side, " pixels do not tile an image_size of ",
                                  image, "; set patch_size to a factor of it"));
    }
    return {side, image / side};
  }

  std::int64_t count() const { return across * across; }
  std::int64_t values() const { return 3 * side * side; }

  // In row-major order; within a patch, the values go by channel, then row, then column.
  at::Tensor Cut(const at::Tensor& images) const {
    return images.view({-1, 3, across, side, across, side})
        .permute({0, 2, 4, 1, 3, 5})
        .reshape({-1, count(), values()});
  }
};

// The Python study's MLP is an nn.Sequential, which numbers its parts. Part 2 is a dropout layer.
inline const train::Mlp::Names kImageMlpNames = {"0", "u", "1", "3"};

}  // namespace uelu::experiments

#endif  // UELU_PLUGINS_EXPERIMENTS_MODELS_PATCHES_HPP_
