#include "plugins/experiments/data/images/opencv/resize.hpp"

#include <algorithm>
#include <array>
#include <vector>

namespace uelu::data {

void ResizeToPlanes(const cv::Mat& square, std::int64_t side, std::uint8_t* planes) {
  const std::int64_t length = square.cols;
  const std::int64_t channels = square.channels();
  const auto channel_of_plane = channels < 3 ? std::array{0, 0, 0} : std::array{2, 1, 0};
  if (length == side) {
    for (const int channel : channel_of_plane) {
      for (int y = 0; y < side; ++y) {
        const std::uint8_t* source = square.ptr(y) + channel;
        for (std::int64_t x = 0; x < side; ++x) *planes++ = source[x * channels];
      }
    }
    return;
  }
  // Lengths are in units of which a source pixel has `side`, and a resized one `length`.
  const auto overlap = [&](std::int64_t source, std::int64_t resized) {
    return std::min((source + 1) * side, (resized + 1) * length) -
           std::max(source * side, resized * length);
  };
  std::vector<std::uint32_t> columns(length * channels);  // sums over the rows of one resized row
  for (std::int64_t row = 0; row < side; ++row) {
    std::ranges::fill(columns, 0);
    for (std::int64_t y = row * length / side; overlap(y, row) > 0; ++y) {
      const auto height = static_cast<std::uint32_t>(overlap(y, row));
      const std::uint8_t* source = square.ptr(static_cast<int>(y));
      for (std::size_t i = 0; i < columns.size(); ++i) columns[i] += height * source[i];
    }
    for (std::int64_t column = 0; column < side; ++column) {
      std::array<std::int64_t, 3> sums{};
      for (std::int64_t x = column * length / side; overlap(x, column) > 0; ++x) {
        for (int plane = 0; plane < 3; ++plane)
          sums[plane] += overlap(x, column) * columns[x * channels + channel_of_plane[plane]];
      }
      for (int plane = 0; plane < 3; ++plane) {
        planes[(plane * side + row) * side + column] =
            (sums[plane] + length * length / 2) / (length * length);
      }
    }
  }
}

}  // namespace uelu::data
