// Decoding one image file into a model's input. This code is in a library of its own, which is
// opened on first use, since loading OpenCV would slow the start of every run.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_IMAGES_OPENCV_DECODE_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_IMAGES_OPENCV_DECODE_HPP_

#include <absl/status/status.h>

#include <cstdint>
#include <string_view>

namespace uelu::data {

inline constexpr std::int64_t kMostImagePixels = 200'000'000;

// The colour behind transparent pixels. kWhiteUnlessItHides is white, but gives an error for a
// white drawing on transparency, which would come out blank.
enum class Background { kWhiteUnlessItHides, kWhite, kBlack };

// Writes a red, a green and a blue plane of `side` x `side`: the upright image's central square,
// on the background, resized by averaging. An error's message is the cause alone, without the
// file's name. Any number of threads may call it.
absl::Status DecodeImage(std::string_view bytes, std::int64_t side, Background background,
                         std::uint8_t* planes);

// What that library exports.
extern "C" const decltype(&DecodeImage) kUeluDecodeImage;

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_IMAGES_OPENCV_DECODE_HPP_
