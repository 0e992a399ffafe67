// Decoding all the images of a listing.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_IMAGES_DECODING_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_IMAGES_DECODING_HPP_

#include "plugins/experiments/data/images.hpp"
#include "plugins/experiments/data/images/listing.hpp"
#include "plugins/experiments/data/images/opencv/decode.hpp"
#include "plugins/experiments/data/progress.hpp"

namespace uelu::data {

// Decodes the images into `data.train.pixels` and `data.test.pixels`, in the order of the listing.
// The caller must have sized both. If images cannot be read, one error counts them by cause, and
// names the first few of each.
absl::Status DecodeListedImages(const ImageListing& listing, Background background,
                                std::int64_t threads, const Progress& progress, ImageData& data);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_IMAGES_DECODING_HPP_
