// One PNG or JPEG file, as the models see it.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_IMAGE_FILE_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_IMAGE_FILE_HPP_

#include <absl/status/status.h>

#include <cstdint>
#include <string_view>

namespace uelu::data {

// Writes kImageBytes: the largest central square, resized by averaging. Transparency is ignored, as
// torchvision ignores it. The caller adds the file's name to a message.
absl::Status DecodeImage(std::string_view bytes, std::uint8_t* planes);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_IMAGE_FILE_HPP_
