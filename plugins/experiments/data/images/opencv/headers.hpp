// Reading what OpenCV does not report about an image file: its format, why it cannot be decoded,
// and a few fields of its header.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_IMAGES_OPENCV_HEADERS_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_IMAGES_OPENCV_HEADERS_HPP_

#include <absl/status/statusor.h>

#include <optional>
#include <string_view>

namespace uelu::data {

struct ImageFormat {
  std::string_view name;
  std::string_view signature;  // the file's first bytes; '?' stands for any
  // Whether a file that cannot be decoded lacks its end. Null if the format does not show that.
  bool (*is_cut_short)(std::string_view bytes) = nullptr;
  std::string_view end_marker{};
};

// Detects the format from the first bytes. If it is not one that uelu reads, the error says what
// the file is instead.
absl::StatusOr<const ImageFormat*> FormatOf(std::string_view bytes);

absl::Status WhyUndecodable(const ImageFormat& format, std::string_view bytes);

// Whether it is a progressive JPEG whose scans stop before the image has all its detail.
bool LacksProgressiveScans(std::string_view bytes);

// Whether it is a BMP with no mask for alpha. OpenCV may still give its padding as a fourth
// channel.
bool IsBmpWithoutAlpha(std::string_view bytes);

// From 1 to 8, as EXIF numbers them. It is 1, upright, unless the block says otherwise.
int ExifOrientation(std::string_view exif);

// The shade that a grey PNG's tRNS chunk makes transparent, on the scale of its decoded samples.
// OpenCV heeds that chunk only in a coloured image. Empty for any other file.
std::optional<int> TransparentGreyOfPng(std::string_view bytes);

// The sample that stands for white in a PGM or PPM file. Empty for any other file.
std::optional<int> LargestSampleOfPnm(std::string_view bytes);

// The kind of alpha that a TIFF's ExtraSamples tag declares. AlphaOfTiff is empty for other files.
enum class TiffAlpha { kNone, kPremultiplied, kStraight };
std::optional<TiffAlpha> AlphaOfTiff(std::string_view bytes);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_IMAGES_OPENCV_HEADERS_HPP_
