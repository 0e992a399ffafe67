#include "plugins/experiments/tasks/image_batches.hpp"

#include <ATen/ops/arange.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/stack.h>

#include <algorithm>
#include <array>

namespace uelu::experiments {
namespace {

using namespace train;
using data::kImageBytes;
using data::kImageSide;

constexpr std::array kMean = {0.5071F, 0.4867F, 0.4408F};
constexpr std::array kDeviation = {0.2675F, 0.2565F, 0.2761F};
constexpr std::int64_t kPadding = 4;

constexpr std::int64_t kPaddedSide = kImageSide + 2 * kPadding;

float ScaleOf(std::size_t plane) { return 1 / (255 * kDeviation[plane]); }
float BlackOf(std::size_t plane) { return -kMean[plane] / kDeviation[plane]; }

// A window on the image, which is black outside its edges.
struct Crop {
  std::int64_t down = 0;
  std::int64_t right = 0;
  bool flipped = false;

  static Crop Draw(std::optional<Random> augmentation, std::int64_t sample) {
    if (!augmentation) return {};
    const Random random = (*augmentation)[sample];
    return {random[0].Below(2 * kPadding + 1) - kPadding,
            random[1].Below(2 * kPadding + 1) - kPadding, random[2].Below(2) == 1};
  }
};

void Normalise(const std::uint8_t* image, Crop crop, float* out) {
  for (std::size_t channel = 0; channel < 3; ++channel, image += kImageSide * kImageSide) {
    const float scale = ScaleOf(channel);
    const float black = BlackOf(channel);
    for (std::int64_t y = crop.down; y < crop.down + kImageSide; ++y, out += kImageSide) {
      std::array<std::uint8_t, kPaddedSide> padded{};
      if (y >= 0 && y < kImageSide)
        std::copy_n(image + y * kImageSide, kImageSide, &padded[kPadding]);
      for (std::int64_t x = 0; x < kImageSide; ++x) {
        out[x] = static_cast<float>(padded[kPadding + crop.right + x]) * scale + black;
      }
      if (crop.flipped) std::reverse(out, out + kImageSide);
    }
  }
}

}  // namespace

Batch ImageBatch(const data::Images& images, std::span<const std::int64_t> chosen,
                 std::optional<Random> augmentation) {
  const auto count = std::ssize(chosen);
  Batch batch{at::empty({count, 3, kImageSide, kImageSide}), at::empty({count}, at::kLong)};
  for (std::int64_t i = 0; i < count; ++i) {
    Normalise(&images.pixels[chosen[i] * kImageBytes], Crop::Draw(augmentation, i),
              batch.inputs.data_ptr<float>() + i * kImageBytes);
    batch.targets.data_ptr<std::int64_t>()[i] = images.labels[chosen[i]];
  }
  return batch;
}

std::optional<ImagesOnDevice> ImagesOnDevice::CopyIfRoom(const data::Images& images,
                                                         const Backend& backend) {
  if (backend.device().is_cpu()) return std::nullopt;
  const Tensor pixels =
      at::from_blob(const_cast<std::uint8_t*>(images.pixels.data()),
                    {std::ssize(images.labels), 3, kImageSide, kImageSide}, at::kByte);
  ImagesOnDevice copy;
  copy.padded_ = backend.CopyToDeviceIfRoom(
      at::constant_pad_nd(pixels, {kPadding, kPadding, kPadding, kPadding}));
  if (!copy.padded_.defined()) return std::nullopt;
  copy.labels_ = images.labels;
  const Tensor window = at::arange(3 * kPaddedSide * kPaddedSide, at::kLong)
                            .view({3, kPaddedSide, kPaddedSide})
                            .narrow(1, 0, kImageSide)
                            .narrow(2, 0, kImageSide);
  copy.windows_ = at::stack({window, window.flip(2)}).to(backend.device());
  const auto by_plane = [&backend](float (*value_of)(std::size_t)) {
    std::array values = {value_of(0), value_of(1), value_of(2)};
    return at::from_blob(values.data(), {3, 1, 1}).to(backend.device());
  };
  copy.scales_ = by_plane(ScaleOf);
  copy.blacks_ = by_plane(BlackOf);
  return copy;
}

Batch ImagesOnDevice::Gather(std::span<const std::int64_t> chosen,
                             std::optional<Random> augmentation) const {
  const Tensor plan = at::empty({3, std::ssize(chosen)}, at::kLong);
  auto cells = plan.accessor<std::int64_t, 2>();
  for (std::int64_t i = 0; i < std::ssize(chosen); ++i) {
    const Crop crop = Crop::Draw(augmentation, i);
    cells[0][i] = chosen[i] * padded_.stride(0) + (kPadding + crop.down) * kPaddedSide + kPadding +
                  crop.right;
    cells[1][i] = crop.flipped ? 1 : 0;
    cells[2][i] = labels_[chosen[i]];
  }
  const Tensor sent = Upload(plan, padded_.device());
  const Tensor places = windows_.index_select(0, sent[1]).add_(sent[0].view({-1, 1, 1, 1}));
  return {padded_.take(places).mul(scales_).add_(blacks_), sent[2]};
}

}  // namespace uelu::experiments
