#include "plugins/experiments/data/images/opencv/decode.hpp"

#include <absl/strings/match.h>

#include <algorithm>
#include <opencv2/core.hpp>
#include <opencv2/imgcodecs.hpp>
#include <optional>
#include <string>
#include <vector>

#include "plugins/experiments/data/images/opencv/headers.hpp"
#include "plugins/experiments/data/images/opencv/resize.hpp"
#include "sdk/base/status.hpp"

namespace uelu::data {
namespace {

constexpr int kWhite = 255;

// Only this mode of OpenCV's keeps the alpha channel, and it leaves the orientation to its caller.
// Empty if the file cannot be decoded.
cv::Mat DecodeUpright(std::string_view bytes) {
  std::vector<int> kinds;
  std::vector<std::vector<std::uint8_t>> metadata;
  const cv::_InputArray file(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                             static_cast<int>(bytes.size()));
  cv::Mat image = cv::imdecodeWithMetadata(file, kinds, metadata, cv::IMREAD_UNCHANGED);
  const auto exif = std::ranges::find(kinds, cv::IMAGE_METADATA_EXIF);
  if (image.empty() || exif == kinds.end()) return image;
  const std::vector<std::uint8_t>& block = metadata[exif - kinds.begin()];
  const int orientation =
      ExifOrientation({reinterpret_cast<const char*>(block.data()), block.size()});
  // Orientations 5 to 8 are 1 to 4 after a transposition.
  if (orientation > 4) image = image.t();
  constexpr int kAboutTheVertical = 1, kAboutBoth = -1, kAboutTheHorizontal = 0;
  if (orientation % 4 == 2) cv::flip(image, image, kAboutTheVertical);
  if (orientation % 4 == 3) cv::flip(image, image, kAboutBoth);
  if (orientation % 4 == 0) cv::flip(image, image, kAboutTheHorizontal);
  return image;
}

// Decodes a file that lacks only its end marker, as some programs write them. Empty if more is
// missing. A JPEG decoder invents missing data, so this decodes twice, with and without filler
// before the marker, and requires the same image.
cv::Mat DecodeWithEndMarker(const ImageFormat& format, std::string_view bytes) {
  if (format.end_marker.empty() || LacksProgressiveScans(bytes)) return {};
  const cv::Mat image = DecodeUpright(absl::StrCat(bytes, format.end_marker));
  if (image.empty()) return {};
  const cv::Mat padded =
      DecodeUpright(absl::StrCat(bytes, std::string(256, '\x55'), format.end_marker));
  return padded.empty() || cv::norm(image, padded, cv::NORM_INF) == 0 ? image : cv::Mat();
}

// Blends the colours with the background. The last channel is alpha.
absl::Status Composite(cv::Mat& image, bool is_premultiplied, Background background) {
  const int colours = image.channels() - 1;
  int darkest = kWhite;
  int least_alpha = kWhite;
  int most_alpha = 0;
  for (int y = 0; y < image.rows; ++y) {
    std::uint8_t* pixel = image.ptr(y);
    for (int x = 0; x < image.cols; ++x, pixel += colours + 1) {
      const int alpha = pixel[colours];
      const int behind = background == Background::kBlack ? 0 : kWhite - alpha;
      least_alpha = std::min(least_alpha, alpha);
      most_alpha = std::max(most_alpha, alpha);
      for (int c = 0; c < colours; ++c) {
        const int own = is_premultiplied ? pixel[c] : (pixel[c] * alpha + kWhite / 2) / kWhite;
        pixel[c] = std::min(kWhite, own + behind);
        darkest = std::min<int>(darkest, pixel[c]);
      }
    }
  }
  // The drawing is hidden if its shape was plain in alpha, and is too faint to see in the colours.
  constexpr int kFaint = 16;
  if (background == Background::kWhiteUnlessItHides && most_alpha - least_alpha > 2 * kFaint &&
      kWhite - darkest < kFaint) {
    return Invalid(
        "it is white on transparency, so it is blank on white; set image_background to "
        "\"black\", or to \"white\" to keep it blank");
  }
  return absl::OkStatus();
}

// Gives the decoded `image` of that file 8 bits a sample, and no transparency.
absl::Status Flatten(std::string_view bytes, Background background, cv::Mat& image) {
  if (image.depth() != CV_8U && image.depth() != CV_16U)
    return Invalid("its samples are not unsigned integers of up to 16 bits; save it with 8 or 16");
  const bool is_deep = image.depth() == CV_16U;
  const int full = LargestSampleOfPnm(bytes).value_or(is_deep ? 0xFFFF : kWhite);
  cv::Mat opaque;
  if (const std::optional<int> grey = TransparentGreyOfPng(bytes); grey && image.channels() == 1)
    opaque = image != *grey;
  if (full != kWhite) image.convertTo(image, CV_8U, double{kWhite} / full);
  if (!opaque.empty()) cv::merge(std::vector{image, opaque}, image);

  const std::optional<TiffAlpha> tiff = AlphaOfTiff(bytes);
  if (tiff == TiffAlpha::kNone || IsBmpWithoutAlpha(bytes)) return absl::OkStatus();
  if (image.channels() % 2 == 0) {
    // OpenCV's reader of 8-bit TIFF multiplies the colours by alpha.
    return Composite(image, tiff && (!is_deep || tiff == TiffAlpha::kPremultiplied), background);
  }
  if (tiff) {
    return Invalid("it is a grey TIFF with transparency, which OpenCV drops; convert it to PNG");
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status DecodeImage(std::string_view bytes, std::int64_t side, Background background,
                         std::uint8_t* planes) try {
  UELU_ASSIGN_OR_RETURN(const ImageFormat* format, FormatOf(bytes));
  cv::Mat image = DecodeUpright(bytes);
  if (image.empty()) image = DecodeWithEndMarker(*format, bytes);
  if (image.empty()) return WhyUndecodable(*format, bytes);
  const int length = std::min(image.cols, image.rows);
  cv::Mat square = image({(image.cols - length) / 2, (image.rows - length) / 2, length, length});
  UELU_RETURN_IF_ERROR(Flatten(bytes, background, square));
  ResizeToPlanes(square, side, planes);
  return absl::OkStatus();
} catch (const cv::Exception& error) {
  // OpenCV checks the size in the header, before it decodes anything.
  if (absl::StrContains(error.err, "CV_IO_MAX_IMAGE"))
    return Invalid("it is larger than the limit of ", kMostImagePixels / 1'000'000, " megapixels");
  return Invalid("it cannot be decoded (", error.err, ")");
}

const decltype(&DecodeImage) kUeluDecodeImage = DecodeImage;

}  // namespace uelu::data
