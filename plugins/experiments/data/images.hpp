// The image experiments' data: CIFAR-100, a folder of the user's, or a synthetic stand-in.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_IMAGES_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_IMAGES_HPP_

#include <absl/status/statusor.h>

#include <array>
#include <cstdint>
#include <uelu/host.hpp>
#include <uelu/request.hpp>
#include <uelu/setting.hpp>
#include <vector>

namespace uelu::data {

// The dimensions of CIFAR-100, which the synthetic images share.
inline constexpr std::int64_t kImageSide = 32;
inline constexpr std::int64_t kImageBytes = 3 * kImageSide * kImageSide;
inline constexpr std::int64_t kImageClasses = 100;

struct Images {
  std::vector<std::uint8_t> pixels;  // for each image, a red, a green and a blue plane
  std::vector<std::int32_t> labels;
};

// The mean and standard deviation of each colour channel, on a scale from 0 to 1. The defaults are
// CIFAR-100's.
struct ColourStatistics {
  std::array<float, 3> mean = {0.5071F, 0.4867F, 0.4408F};
  std::array<float, 3> deviation = {0.2675F, 0.2565F, 0.2761F};
  std::array<std::uint8_t, 3> padding{};  // the colour outside an image, which a crop may show
};

struct ImageData {
  Images train;  // in the file's order; the experiment takes its validation images from these
  Images test;
  Dataset dataset;
  std::int64_t classes = kImageClasses;
  std::string folder_name{};  // empty unless the images are the user's own
  std::int64_t side = kImageSide;
  ColourStatistics statistics{};

  std::int64_t BytesOfAnImage() const { return 3 * side * side; }
};

// The settings that LoadImages reads.
std::vector<Setting> ImageDataSettings();

// Downloads what is missing, unless the request is offline.
absl::StatusOr<ImageData> LoadImages(const Request& request, const Host& host);

// LoadImages for a user's folders of images, or Parquet files. The decoded images are cached in the
// data folder, until a file's name, size or time changes.
absl::StatusOr<ImageData> LoadOwnImages(const Request& request, const Host& host);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_IMAGES_HPP_
