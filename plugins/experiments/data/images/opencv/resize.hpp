// Resizing in whole numbers, so that a folder has the same fingerprint on every machine and with
// every release of OpenCV.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_IMAGES_OPENCV_RESIZE_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_IMAGES_OPENCV_RESIZE_HPP_

#include <cstdint>
#include <opencv2/core.hpp>

namespace uelu::data {

// `square` has 8-bit grey or BGR pixels, and perhaps one more channel, which is ignored. Writes a
// red, a green and a blue plane, in which each pixel is the mean of the area that it covers.
void ResizeToPlanes(const cv::Mat& square, std::int64_t side, std::uint8_t* planes);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_IMAGES_OPENCV_RESIZE_HPP_
