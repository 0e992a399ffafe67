#include "plugins/experiments/tasks/image_batches.hpp"

#include <ATen/ops/arange.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/stack.h>

#include <algorithm>
#include <array>

namespace uelu::experiments {
namespace {

using namespace train;

// A value of that plane is normalised to value * scale + black.
float ScaleOf(const data::ColourStatistics& colours, std::size_t plane) {
  return 1 / (255 * colours.deviation[plane]);
}
float NormalisedBlack(const data::ColourStatistics& colours, std::size_t plane) {
  return -colours.mean[plane] / colours.deviation[plane];
}

// A window on the padded image.
struct Crop {
  std::int64_t down = 0;
  std::int64_t right = 0;
  bool flipped = false;

  static Crop Draw(const Preprocessing& preprocessing, std::optional<Random> augmentation,
                   std::int64_t sample) {
    if (!augmentation) return {};
    const Random random = (*augmentation)[sample];
    const std::int64_t margin = preprocessing.margin();
    return {random[0].Below(2 * margin + 1) - margin, random[1].Below(2 * margin + 1) - margin,
            preprocessing.flips && random[2].Below(2) == 1};
  }
};

void Normalise(const std::uint8_t* image, const Preprocessing& preprocessing, Crop crop,
               float* out) {
  const std::int64_t side = preprocessing.side;
  // The columns of the crop that are within the image.
  const std::int64_t first = std::max<std::int64_t>(0, -crop.right);
  const std::int64_t last = std::min(side, side - crop.right);
  for (std::size_t plane = 0; plane < 3; ++plane, image += side * side) {
    std::array<float, 256> normalised;
    const float scale = ScaleOf(preprocessing.statistics, plane);
    const float black = NormalisedBlack(preprocessing.statistics, plane);
    for (int value = 0; value < 256; ++value)
      normalised[value] = static_cast<float>(value) * scale + black;
    std::fill_n(out, side * side, normalised[preprocessing.statistics.padding[plane]]);
    for (std::int64_t y = crop.down; y < crop.down + side; ++y, out += side) {
      if (y < 0 || y >= side) continue;
      for (std::int64_t x = first; x < last; ++x)
        out[crop.flipped ? side - 1 - x : x] = normalised[image[y * side + crop.right + x]];
    }
  }
}

}  // namespace

Batch ImageBatch(const data::Images& images, const Preprocessing& preprocessing,
                 std::span<const std::int64_t> chosen, std::optional<Random> augmentation) {
  const auto count = std::ssize(chosen);
  const std::int64_t side = preprocessing.side;
  const std::int64_t values = 3 * side * side;
  Batch batch{at::empty({count, 3, side, side}), at::empty({count}, at::kLong)};
  for (std::int64_t i = 0; i < count; ++i) {
    Normalise(&images.pixels[chosen[i] * values], preprocessing,
              Crop::Draw(preprocessing, augmentation, i),
              batch.inputs.data_ptr<float>() + i * values);
    batch.targets.data_ptr<std::int64_t>()[i] = images.labels[chosen[i]];
  }
  return batch;
}

std::optional<ImagesOnDevice> ImagesOnDevice::CopyIfRoom(const data::Images& images,
                                                         const Preprocessing& preprocessing,
                                                         const Backend& backend) {
  if (backend.device().is_cpu()) return std::nullopt;
  const std::int64_t count = std::ssize(images.labels);
  const std::int64_t side = preprocessing.side;
  const std::int64_t margin = preprocessing.margin();
  const std::int64_t padded_side = preprocessing.padded_side();
  data::ColourStatistics colours = preprocessing.statistics;

  const Tensor padded = at::from_blob(colours.padding.data(), {3, 1, 1}, at::kByte)
                            .repeat({count, 1, padded_side, padded_side});
  padded.narrow(2, margin, side)
      .narrow(3, margin, side)
      .copy_(at::from_blob(const_cast<std::uint8_t*>(images.pixels.data()), {count, 3, side, side},
                           at::kByte));
  ImagesOnDevice copy;
  copy.padded_ = backend.CopyToDeviceIfRoom(padded);
  if (!copy.padded_.defined()) return std::nullopt;
  copy.preprocessing_ = preprocessing;
  copy.labels_ = images.labels;
  const Tensor window = at::arange(3 * padded_side * padded_side, at::kLong)
                            .view({3, padded_side, padded_side})
                            .narrow(1, 0, side)
                            .narrow(2, 0, side);
  copy.windows_ = at::stack({window, window.flip(2)}).to(backend.device());
  const auto by_plane = [&](auto value_of) {
    std::array values = {value_of(colours, 0), value_of(colours, 1), value_of(colours, 2)};
    return at::from_blob(values.data(), {3, 1, 1}).to(backend.device());
  };
  copy.scales_ = by_plane(ScaleOf);
  copy.blacks_ = by_plane(NormalisedBlack);
  return copy;
}

Batch ImagesOnDevice::Gather(std::span<const std::int64_t> chosen,
                             std::optional<Random> augmentation) const {
  const std::int64_t margin = preprocessing_.margin();
  const Tensor plan = at::empty({3, std::ssize(chosen)}, at::kLong);
  auto cells = plan.accessor<std::int64_t, 2>();
  for (std::int64_t i = 0; i < std::ssize(chosen); ++i) {
    const Crop crop = Crop::Draw(preprocessing_, augmentation, i);
    cells[0][i] = chosen[i] * padded_.stride(0) + (margin + crop.down) * padded_.stride(2) +
                  margin + crop.right;
    cells[1][i] = crop.flipped ? 1 : 0;
    cells[2][i] = labels_[chosen[i]];
  }
  const Tensor sent = Upload(plan, padded_.device());
  const Tensor places = windows_.index_select(0, sent[1]).add_(sent[0].view({-1, 1, 1, 1}));
  return {padded_.take(places).mul(scales_).add_(blacks_), sent[2]};
}

}  // namespace uelu::experiments
