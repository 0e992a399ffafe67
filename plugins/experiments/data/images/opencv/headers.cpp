#include "plugins/experiments/data/images/opencv/headers.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "sdk/base/status.hpp"

namespace uelu::data {
namespace {

using namespace std::string_view_literals;

enum class Endian { kBig, kLittle };

// The unsigned integer of `size` bytes at `offset`, or 0 if the bytes end before it does.
std::size_t IntegerAt(std::string_view bytes, std::size_t offset, std::size_t size, Endian endian) {
  std::size_t value = 0;
  for (std::size_t i = 0; offset + size <= bytes.size() && i < size; ++i) {
    const std::size_t place = offset + (endian == Endian::kBig ? i : size - 1 - i);
    value = value << 8 | static_cast<std::uint8_t>(bytes[place]);
  }
  return value;
}

bool LacksPngEnd(std::string_view bytes) { return !absl::StrContains(bytes, "\0\0\0\0IEND"sv); }

// A thumbnail has markers of its own, so the end marker must follow the last scan.
bool LacksJpegEnd(std::string_view bytes) {
  return bytes.find("\xFF\xD9", bytes.rfind("\xFF\xDA")) == std::string_view::npos;
}

bool LacksGifEnd(std::string_view bytes) { return !bytes.ends_with("\0;"sv); }

bool LacksBmpEnd(std::string_view bytes) {
  return IntegerAt(bytes, 2, 4, Endian::kLittle) > bytes.size();
}

bool LacksWebpEnd(std::string_view bytes) {
  return 8 + IntegerAt(bytes, 4, 4, Endian::kLittle) > bytes.size();
}

constexpr std::string_view kPngSignature = "\x89PNG";

// Only these formats reach OpenCV. Its other readers leave 10-bit or 12-bit samples unscaled, or
// write temporary files.
constexpr ImageFormat kFormats[] = {
    {"PNG", kPngSignature, LacksPngEnd, "\0\0\0\0IEND\xAE\x42\x60\x82"sv},
    {"JPEG", "\xFF\xD8", LacksJpegEnd, "\xFF\xD9"},
    {"GIF", "GIF8", LacksGifEnd, ";"},
    {"BMP", "BM", LacksBmpEnd},
    {"WebP", "RIFF????WEBP", LacksWebpEnd},
    {"TIFF", "II*\0"sv},
    {"TIFF", "MM\0*"sv},
    {"PGM", "P5"},
    {"PPM", "P6"}};

constexpr std::string_view kBigTiffCause =
    "it is a BigTIFF image, which uelu does not read; convert it to PNG or plain TIFF";

// What else is found under an image's name, by its signature.
constexpr std::pair<std::string_view, std::string_view> kOtherContents[] = {
    {"????ftypavi", "it is an AVIF image, which uelu does not read; convert it to PNG or JPEG"},
    {"????ftyphei", "it is a HEIC image, which uelu does not read; convert it to PNG or JPEG"},
    {"II+\0"sv, kBigTiffCause},
    {"MM\0+"sv, kBigTiffCause},
    {"version https://git-lfs", "it is a Git LFS pointer; `git lfs pull` fetches the image"},
    {"<", "it is HTML or XML, such as the error page of a failed download"}};

bool HasSignature(std::string_view bytes, std::string_view signature) {
  return std::ranges::equal(signature, bytes.substr(0, signature.size()),
                            [](char wanted, char byte) { return wanted == '?' || wanted == byte; });
}

// A TIFF file has a byte order and the offset of a directory. That has a count, and then entries of
// a tag, a type, a count and a value. Returns the tag's value, or 0 if it is absent.
std::size_t TiffValue(std::string_view tiff, std::size_t tag) {
  constexpr std::size_t kEntryBytes = 12, kLongType = 4;
  const Endian endian = tiff.starts_with("MM") ? Endian::kBig : Endian::kLittle;
  const std::size_t directory = IntegerAt(tiff, 4, 4, endian);
  for (std::size_t i = 0; i < IntegerAt(tiff, directory, 2, endian); ++i) {
    const std::size_t entry = directory + 2 + i * kEntryBytes;
    if (IntegerAt(tiff, entry, 2, endian) != tag) continue;
    const bool is_long = IntegerAt(tiff, entry + 2, 2, endian) == kLongType;
    return IntegerAt(tiff, entry + 8, is_long ? 4 : 2, endian);
  }
  return 0;
}

}  // namespace

absl::StatusOr<const ImageFormat*> FormatOf(std::string_view bytes) {
  for (const ImageFormat& format : kFormats) {
    if (HasSignature(bytes, format.signature)) return &format;
  }
  if (bytes.empty()) return Invalid("it is empty");
  for (const auto& [signature, cause] : kOtherContents) {
    if (HasSignature(absl::StripLeadingAsciiWhitespace(bytes), signature)) return Invalid(cause);
  }
  return Invalid("it is not a PNG, JPEG, GIF, BMP, WebP, TIFF or binary PGM or PPM image");
}

absl::Status WhyUndecodable(const ImageFormat& format, std::string_view bytes) {
  if (format.is_cut_short != nullptr && format.is_cut_short(bytes))
    return Invalid("it is a ", format.name, " file that is cut short");
  return Invalid("it is a ", format.name, " file that is ",
                 format.is_cut_short == nullptr ? "cut short, " : "",
                 "damaged, or of a rare kind that OpenCV does not decode");
}

// A segment is 0xFF, a marker, a length and data. Each scan gives some bits of a range of the 64
// coefficients of some components, and the image is whole when all have had their lowest bit.
bool LacksProgressiveScans(std::string_view bytes) {
  constexpr std::size_t kProgressiveFrame = 0xC2, kScan = 0xDA, kCoefficients = 64;
  if (!bytes.starts_with("\xFF\xD8")) return false;
  const auto byte = [&](std::size_t at) { return IntegerAt(bytes, at, 1, Endian::kBig); };
  std::size_t wanted = 0;
  std::size_t finished = 0;
  for (std::size_t at = 0; at < bytes.size(); at = bytes.find('\xFF', at + 1)) {
    const std::size_t marker = byte(at + 1);
    // An escaped 0xFF, padding, a restart and the image's start and end have no length.
    if (marker == 0 || marker == 0xFF || (marker >= 0xD0 && marker <= 0xD9)) continue;
    if (marker == kProgressiveFrame) wanted = kCoefficients * byte(at + 9);
    const std::size_t last = at + 1 + IntegerAt(bytes, at + 2, 2, Endian::kBig);
    // A scan's header ends with its first and last coefficients, and its bits.
    if (marker == kScan && last < bytes.size() && byte(last) % 16 == 0)
      finished += byte(at + 4) * (byte(last - 1) - byte(last - 2) + 1);
    at = last;
  }
  return finished < wanted;
}

bool IsBmpWithoutAlpha(std::string_view bytes) {
  constexpr std::size_t kHeaderSize = 14, kAlphaMask = 66, kLeastSizeWithMask = 56;
  return bytes.starts_with("BM") &&
         (IntegerAt(bytes, kHeaderSize, 4, Endian::kLittle) < kLeastSizeWithMask ||
          IntegerAt(bytes, kAlphaMask, 4, Endian::kLittle) == 0);
}

int ExifOrientation(std::string_view exif) {
  constexpr std::size_t kOrientationTag = 274;
  const std::size_t orientation = TiffValue(absl::StripPrefix(exif, "Exif\0\0"sv), kOrientationTag);
  return orientation >= 1 && orientation <= 8 ? static_cast<int>(orientation) : 1;
}

std::optional<TiffAlpha> AlphaOfTiff(std::string_view bytes) {
  constexpr std::size_t kExtraSamplesTag = 338;
  if (!bytes.starts_with("II") && !bytes.starts_with("MM")) return std::nullopt;
  const std::size_t kind = TiffValue(bytes, kExtraSamplesTag);
  return kind <= 2 ? static_cast<TiffAlpha>(kind) : TiffAlpha::kNone;
}

// The header's words are the signature, the width, the height and that sample, among comments.
std::optional<int> LargestSampleOfPnm(std::string_view bytes) {
  if (!bytes.starts_with('P')) return std::nullopt;
  std::string_view word;
  for (int words = 0; words < 4 && !bytes.empty();) {
    bytes = absl::StripLeadingAsciiWhitespace(bytes);
    const bool is_comment = bytes.starts_with('#');
    word = bytes.substr(0, bytes.find_first_of(is_comment ? "\r\n" : " \t\r\n#"));
    bytes.remove_prefix(word.size());
    if (!is_comment) ++words;
  }
  int largest = 0;
  return absl::SimpleAtoi(word, &largest) && largest > 0 ? std::optional(largest) : std::nullopt;
}

// A chunk has its data's length, its type, the data and a checksum. The first is the header.
std::optional<int> TransparentGreyOfPng(std::string_view bytes) {
  constexpr std::size_t kFirstChunk = 8, kBitDepth = 24, kColourType = 25;
  if (!bytes.starts_with(kPngSignature) || IntegerAt(bytes, kColourType, 1, Endian::kBig) != 0)
    return std::nullopt;
  for (std::size_t chunk = kFirstChunk; chunk + 8 <= bytes.size();
       chunk += 12 + IntegerAt(bytes, chunk, 4, Endian::kBig)) {
    if (bytes.substr(chunk + 4, 4) != "tRNS") continue;
    const auto grey = static_cast<int>(IntegerAt(bytes, chunk + 8, 2, Endian::kBig));
    const std::size_t bits = std::max<std::size_t>(1, IntegerAt(bytes, kBitDepth, 1, Endian::kBig));
    return bits < 8 ? grey * 255 / ((1 << bits) - 1) : grey;
  }
  return std::nullopt;
}

}  // namespace uelu::data
