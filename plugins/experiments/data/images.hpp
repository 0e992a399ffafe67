// The image experiments' data: CIFAR-100, a folder of the user's, or a synthetic stand-in.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_IMAGES_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_IMAGES_HPP_

#include <absl/status/statusor.h>

#include <cstdint>
#include <uelu/host.hpp>
#include <uelu/request.hpp>
#include <uelu/setting.hpp>
#include <vector>

namespace uelu::data {

inline constexpr std::int64_t kImageSide = 32;
inline constexpr std::int64_t kImageBytes = 3 * kImageSide * kImageSide;
inline constexpr std::int64_t kImageClasses = 100;

struct Images {
  std::vector<std::uint8_t> pixels;  // kImageBytes each, one colour plane after another
  std::vector<std::int32_t> labels;
};

struct ImageData {
  Images train;  // in the file's order; the experiment takes its validation images from these
  Images test;
  Dataset dataset;
  std::int64_t classes = kImageClasses;
  std::string folder_name{};  // empty unless the images are the user's own
};

// The settings that LoadImages reads.
std::vector<Setting> ImageDataSettings();

// Downloads what is missing, unless the request is offline.
absl::StatusOr<ImageData> LoadImages(const Request& request, const Host& host);

// LoadImages for a user's folder, with a subfolder for each class. The decoded images are cached in
// the data folder, until a file's name, size or time changes.
absl::StatusOr<ImageData> LoadImageFolder(const Request& request, const Host& host);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_IMAGES_HPP_
