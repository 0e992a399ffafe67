// Cropping, flipping and normalising images, on the CPU or on a device, with the same result.
#ifndef UELU_PLUGINS_EXPERIMENTS_TASKS_IMAGE_BATCHES_HPP_
#define UELU_PLUGINS_EXPERIMENTS_TASKS_IMAGE_BATCHES_HPP_

#include <optional>
#include <span>

#include "plugins/experiments/data/images.hpp"
#include "sdk/train/backends/backend.hpp"

namespace uelu::experiments {

struct Preprocessing {
  std::int64_t side;
  data::ColourStatistics statistics;
  bool flips;  // whether an augmented image may be mirrored

  // How far a crop may reach outside the image: 4 pixels of 32.
  std::int64_t margin() const { return side / 8; }
  std::int64_t padded_side() const { return side + 2 * margin(); }
};

// The batch of the `chosen` images, made on the CPU. `augmentation` draws each image's crop and
// flip; without it there is neither.
train::Batch ImageBatch(const data::Images& images, const Preprocessing& preprocessing,
                        std::span<const std::int64_t> chosen,
                        std::optional<train::Random> augmentation);

class ImagesOnDevice {
 public:
  // Empty on the CPU, or if the device has no room. The images must outlive the result.
  static std::optional<ImagesOnDevice> CopyIfRoom(const data::Images& images,
                                                  const Preprocessing& preprocessing,
                                                  const train::Backend& backend);

  train::Batch Gather(std::span<const std::int64_t> chosen,
                      std::optional<train::Random> augmentation) const;

 private:
  Preprocessing preprocessing_{};
  std::span<const std::int32_t> labels_;
  at::Tensor padded_;
  at::Tensor windows_;  // each value's offset from a crop's corner, unflipped and flipped
  at::Tensor scales_;   // for each plane
  at::Tensor blacks_;
};

}  // namespace uelu::experiments

#endif  // UELU_PLUGINS_EXPERIMENTS_TASKS_IMAGE_BATCHES_HPP_
