#include "plugins/experiments/data/image_file.hpp"

#include <absl/strings/match.h>
#include <png.h>
#include <turbojpeg.h>

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "plugins/experiments/data/images.hpp"
#include "sdk/base/status.hpp"

namespace uelu::data {
namespace {

// Red, green, blue and one more byte for each pixel.
struct Raster {
  std::int64_t width;
  std::int64_t height;
  std::vector<std::uint8_t> pixels{};

  absl::Status Allocate() {
    constexpr std::int64_t kMostPixels = 200'000'000;
    if (width * height > kMostPixels)
      return Invalid("it has more pixels than the limit of ", kMostPixels);
    pixels.resize(4 * width * height);
    return absl::OkStatus();
  }
};

absl::StatusOr<Raster> DecodePng(std::string_view bytes) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  const std::unique_ptr<png_image, void (*)(png_imagep)> freed(&image, png_image_free);
  if (png_image_begin_read_from_memory(&image, bytes.data(), bytes.size()) == 0)
    return Invalid(image.message);
  image.format = PNG_FORMAT_RGBA;
  image.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
  Raster raster{image.width, image.height};
  UELU_RETURN_IF_ERROR(raster.Allocate());
  if (png_image_finish_read(&image, nullptr, raster.pixels.data(), 0, nullptr) == 0)
    return Invalid(image.message);
  return raster;
}

absl::StatusOr<Raster> DecodeJpeg(std::string_view bytes) {
  const std::unique_ptr<void, void (*)(tjhandle)> owner(tj3Init(TJINIT_DECOMPRESS), tj3Destroy);
  tjhandle jpeg = owner.get();
  // Cameras' files often draw harmless warnings, but one that is cut short is not an image.
  const auto check = [jpeg](int result) {
    const bool harmless =
        result == 0 || (tj3GetErrorCode(jpeg) == TJERR_WARNING &&
                        !absl::StrContainsIgnoreCase(tj3GetErrorStr(jpeg), "premature end"));
    return harmless ? absl::OkStatus() : Invalid(tj3GetErrorStr(jpeg));
  };
  const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
  UELU_RETURN_IF_ERROR(check(tj3DecompressHeader(jpeg, data, bytes.size())));
  Raster raster{tj3Get(jpeg, TJPARAM_JPEGWIDTH), tj3Get(jpeg, TJPARAM_JPEGHEIGHT)};
  if (raster.width < 1) return Invalid("it is a JPEG file with no image");
  UELU_RETURN_IF_ERROR(raster.Allocate());
  const bool inks = tj3Get(jpeg, TJPARAM_COLORSPACE) == TJCS_CMYK ||
                    tj3Get(jpeg, TJPARAM_COLORSPACE) == TJCS_YCCK;
  UELU_RETURN_IF_ERROR(check(tj3Decompress8(jpeg, data, bytes.size(), raster.pixels.data(), 0,
                                            inks ? TJPF_CMYK : TJPF_RGBX)));
  // Adobe stores the inks inverted, so each colour is its own times black's.
  for (std::size_t i = 0; inks && i < raster.pixels.size(); ++i)
    raster.pixels[i] = i % 4 == 3 ? 0 : raster.pixels[i] * raster.pixels[i | 3] / 255;
  return raster;
}

// Each pixel is the mean of the area that it covers.
void Resize(const Raster& raster, std::uint8_t* planes) {
  const std::int64_t side = std::min(raster.width, raster.height);
  const std::uint8_t* corner =
      &raster.pixels[4 * ((raster.height - side) / 2 * raster.width + (raster.width - side) / 2)];
  // Lengths are in units of which a source pixel has kImageSide, and a resized one `side`.
  const auto overlap = [side](std::int64_t source, std::int64_t resized) {
    return std::min((source + 1) * kImageSide, (resized + 1) * side) -
           std::max(source * kImageSide, resized * side);
  };
  for (std::int64_t pixel = 0; pixel < kImageSide * kImageSide; ++pixel) {
    const std::int64_t row = pixel / kImageSide;
    const std::int64_t column = pixel % kImageSide;
    std::array<std::int64_t, 3> sums{};
    for (std::int64_t y = row * side / kImageSide; overlap(y, row) > 0; ++y) {
      for (std::int64_t x = column * side / kImageSide; overlap(x, column) > 0; ++x) {
        const std::int64_t area = overlap(y, row) * overlap(x, column);
        for (int c = 0; c < 3; ++c) sums[c] += area * corner[4 * (y * raster.width + x) + c];
      }
    }
    for (int c = 0; c < 3; ++c)
      planes[c * kImageSide * kImageSide + pixel] = (sums[c] + side * side / 2) / (side * side);
  }
}

}  // namespace

absl::Status DecodeImage(std::string_view bytes, std::uint8_t* planes) {
  const bool is_png = bytes.starts_with("\x89PNG");
  if (!is_png && !bytes.starts_with("\xFF\xD8")) return Invalid("it is neither PNG nor JPEG");
  UELU_ASSIGN_OR_RETURN(const Raster raster, is_png ? DecodePng(bytes) : DecodeJpeg(bytes));
  Resize(raster, planes);
  return absl::OkStatus();
}

}  // namespace uelu::data
