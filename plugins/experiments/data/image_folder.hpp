// A user's images, with a subfolder for each class.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_IMAGE_FOLDER_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_IMAGE_FOLDER_HPP_

#include "plugins/experiments/data/images.hpp"

namespace uelu::data {

// The decoded images are cached in the data folder, until a file's name, size or time changes.
absl::StatusOr<ImageData> LoadImageFolder(const Request& request, const Host& host);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_IMAGE_FOLDER_HPP_
