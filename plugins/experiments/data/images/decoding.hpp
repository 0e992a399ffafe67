// Decoding all the images of a listing.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_IMAGES_DECODING_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_IMAGES_DECODING_HPP_

#include "plugins/experiments/data/images.hpp"
#include "plugins/experiments/data/images/listing.hpp"
#include "plugins/experiments/data/images/opencv/decode.hpp"
#include "plugins/experiments/data/progress.hpp"

namespace uelu::data {

// Fills the pixels of both of `data`'s splits, which have their sizes already, in the order of the
// listing. One error counts the images that cannot be read, by cause, and names the first of each.
absl::Status DecodeListedImages(const ImageListing& listing, Background background,
                                std::int64_t threads, const Progress& progress, ImageData& data);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_IMAGES_DECODING_HPP_
