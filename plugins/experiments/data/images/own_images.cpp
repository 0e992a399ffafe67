// A user's images: holding out a test set, the cache of their pixels, and their statistics.
#include <absl/strings/match.h>
#include <absl/strings/str_format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <utility>

#include "plugins/experiments/data/arrow/image_columns.hpp"
#include "plugins/experiments/data/images/decoding.hpp"
#include "plugins/experiments/data/images/splits.hpp"
#include "plugins/experiments/data/raw_values.hpp"
#include "plugins/experiments/data/stamp.hpp"
#include "sdk/base/digest.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"

namespace uelu::data {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kClassesShown = 200;

// Part of a cache entry's key. Raise it whenever a change to the decoder gives other pixels.
constexpr int kDecodingVersion = 3;

absl::StatusOr<ImageListing> ListImages(const fs::path& path, const Settings& settings) {
  if (std::error_code ignored; fs::is_regular_file(path, ignored))
    return ListParquetRows({path}, settings);
  UELU_ASSIGN_OR_RETURN(const FolderTree tree, FolderTree::Read(path));
  std::vector<fs::path> tables;
  for (const std::string& file : tree.other_files) {
    if (absl::EndsWithIgnoreCase(file, ".parquet")) tables.emplace_back(file);
  }
  if (tables.empty() || settings.Text("image_layout") != "auto")
    return ListClassFolders(tree, settings);
  // Beside its Parquet files, a dataset may have a folder of images for its README.
  const FolderTree* folder = &tree;
  while (folder->subfolders.size() == 1) folder = &folder->subfolders.front();
  if (folder->subfolders.empty() || !settings.Text("image_column").empty())
    return ListParquetRows(tables, settings);
  // Beside its class folders, it may have tables of metadata.
  for (const fs::path& table : tables) {
    const absl::StatusOr<ImageColumns> columns = OpenImageColumnReaders().list_columns(table);
    if (columns.ok() && columns->images.empty()) continue;
    return Invalid("the images could be those in ", table.string(), ", or those in the folders ",
                   FirstFew(folder->SubfolderNames(), 5), ". For Parquet, set image_column",
                   columns.ok() ? " to " + columns->images.front() : "",
                   "; for the folders, set image_layout to \"classes\" or \"splits\"");
  }
  return ListClassFolders(tree, settings);
}

Background BackgroundOf(const Settings& settings) {
  const std::string name = settings.Text("image_background");
  if (name == "auto") return Background::kWhiteUnlessItHides;
  return name == "white" ? Background::kWhite : Background::kBlack;
}

// Moves a share of each class to the test set. The images are shuffled by a hash of their file
// names or row positions, since neighbouring images are often alike.
void HoldOutTestImages(double fraction, ImageListing& listing) {
  for (auto& [label, train] : listing.train) {
    std::multimap<std::string, ImageEntry> shuffled;
    for (const ImageEntry& entry : std::exchange(train, {})) {
      shuffled.emplace(
          Sha256Of(listing.image_column.empty() ? listing.files[entry.file].filename().native()
                                                : absl::StrCat(shuffled.size(), " ", label)),
          entry);
    }
    const std::size_t count = std::min<std::size_t>(
        std::lround(fraction * static_cast<double>(shuffled.size())), shuffled.size() - 1);
    std::vector<ImageEntry>& test = listing.test[label];
    for (const auto& [hash, entry] : shuffled)
      (test.size() < count ? test : train).push_back(entry);
  }
}

std::vector<std::int32_t> LabelsOf(const EntriesByLabel& split) {
  std::vector<std::int32_t> labels;
  for (const auto& [label, entries] : split) labels.insert(labels.end(), entries.size(), label);
  return labels;
}

std::vector<std::string> NoticesOfClasses(const ImageListing& listing) {
  std::vector<std::string> classes;
  std::vector<std::string> untested;
  for (const auto& [label, entries] : listing.train) {
    classes.push_back(absl::StrCat(listing.classes[label], " (", entries.size(), ")"));
    const auto test = listing.test.find(label);
    if (test == listing.test.end() || test->second.empty())
      untested.push_back(listing.classes[label]);
  }
  std::vector notices = {absl::StrCat(
      classes.size(), " classes, with their training images: ", FirstFew(classes, kClassesShown))};
  if (!untested.empty())
    notices.push_back("classes with no test images: " + FirstFew(untested, kClassesShown));
  return notices;
}

absl::Status AllocatePixels(const Request& request, ImageData& data) {
  const std::int64_t count = std::ssize(data.train.labels) + std::ssize(data.test.labels);
  const std::int64_t available = request.memory_bytes > 0
                                     ? request.memory_bytes
                                     : sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  if (count * data.BytesOfAnImage() > available) {
    return Invalid(absl::StrFormat(
        "%d images with an image_size of %d need %.2f GB, and a run may use %.2f GB here; lower "
        "image_size or --jobs",
        count, data.side, 1e-9 * static_cast<double>(count * data.BytesOfAnImage()),
        1e-9 * static_cast<double>(available)));
  }
  for (Images* images : {&data.train, &data.test})
    images->pixels.resize(images->labels.size() * data.BytesOfAnImage());
  return absl::OkStatus();
}

std::string FingerprintOfImages(const ImageListing& listing, const ImageData& data) {
  Sha256 digest;
  for (const auto& [split, images] :
       {std::pair{&listing.train, &data.train}, {&listing.test, &data.test}}) {
    std::size_t count = 0;
    for (const auto& [label, entries] : *split) {
      count += entries.size();
      digest.Add(absl::StrCat(count, " ", entries.empty() ? -1 : label, "\n"));
    }
    digest.Add(RawBytesOf(images->pixels));
  }
  return digest.Finish();
}

std::string ImageCacheKey(const ImageListing& listing, const Stamp& stamp, std::int64_t side,
                          Background background) {
  std::string key = absl::StrCat(kDecodingVersion, " ", stamp.digest, " ", side, " ",
                                 static_cast<int>(background), " ", listing.image_column);
  for (const EntriesByLabel* split : {&listing.train, &listing.test}) {
    for (const auto& [label, entries] : *split) {
      absl::StrAppend(&key, "\n", label);
      for (const ImageEntry& entry : entries)
        absl::StrAppend(&key, " ", entry.file, ":", entry.row);
    }
  }
  return Sha256Of(key).substr(0, 32);
}

// Fills the pixels, and returns the fingerprint. A cache entry has the training pixels, the test
// pixels and then the fingerprint, which shows any damage.
absl::StatusOr<std::string> ReadPixels(const ImageListing& listing, const Request& request,
                                       const Host& host, ImageData& data) {
  const Background background = BackgroundOf(request.settings);
  const Stamp stamp = StampOf(listing.files);
  const fs::path cache = fs::path(request.data_dir) / "images" /
                         (ImageCacheKey(listing, stamp, data.side, background) + ".pixels");
  std::ifstream entry(cache, std::ios::binary);
  for (Images* images : {&data.train, &data.test})
    entry.read(reinterpret_cast<char*>(images->pixels.data()), std::ssize(images->pixels));
  if (std::string kept; entry >> kept && kept == FingerprintOfImages(listing, data)) return kept;

  UELU_RETURN_IF_ERROR(DecodeListedImages(listing, background, request.threads,
                                          ProgressTo(host, "decode", "image"), data));
  std::string fingerprint = FingerprintOfImages(listing, data);
  // With a data folder that is read-only, each run decodes for itself.
  if (stamp.is_settled && MakeFolder(cache.parent_path()).ok()) {
    const std::string_view parts[] = {RawBytesOf(data.train.pixels), RawBytesOf(data.test.pixels),
                                      fingerprint};
    WriteFileInParts(cache, parts).IgnoreError();
  }
  return fingerprint;
}

// The sums are whole numbers, so the result is the same on every machine.
ColourStatistics StatisticsOf(const Images& images, std::int64_t side) {
  std::array<std::uint64_t, 3> sums{};
  std::array<std::uint64_t, 3> squares{};
  for (std::int64_t row = 0; row < 3 * side * std::ssize(images.labels); ++row) {
    const std::uint8_t* values = &images.pixels[row * side];
    std::uint32_t sum = 0;
    std::uint32_t square = 0;
    for (std::int64_t x = 0; x < side; ++x) {
      sum += values[x];
      square += values[x] * values[x];
    }
    sums[row / side % 3] += sum;
    squares[row / side % 3] += square;
  }
  const double count = static_cast<double>(images.pixels.size()) / 3;
  ColourStatistics statistics;
  for (std::size_t plane = 0; plane < 3; ++plane) {
    const double mean = static_cast<double>(sums[plane]) / count;
    const double variance = static_cast<double>(squares[plane]) / count - mean * mean;
    statistics.mean[plane] = static_cast<float>(mean / 255);
    // A plane that hardly varies is given a deviation of one shade.
    statistics.deviation[plane] = static_cast<float>(std::sqrt(std::max(variance, 1.0)) / 255);
    statistics.padding[plane] = static_cast<std::uint8_t>(std::lround(mean));
  }
  return statistics;
}

}  // namespace

absl::StatusOr<ImageData> LoadOwnImages(const Request& request, const Host& host) {
  const Settings& settings = request.settings;
  const fs::path path = (settings.Path("image_dir") / fs::path()).parent_path();
  UELU_ASSIGN_OR_RETURN(ImageListing listing, ListImages(path, settings));
  if (listing.test.empty()) HoldOutTestImages(settings.Number("image_test_fraction"), listing);

  ImageData data;
  data.classes = std::ssize(listing.classes);
  data.folder_name = path.filename();
  data.side = settings.Integer("image_size");
  data.train.labels = LabelsOf(listing.train);
  data.test.labels = LabelsOf(listing.test);
  if (data.test.labels.empty())
    return Invalid(path.string(), " has too few images to hold any out for testing");
  for (const std::string& notice : listing.notices) NoticeOnce(request, host, notice);
  for (const std::string& notice : NoticesOfClasses(listing)) NoticeOnce(request, host, notice);

  UELU_RETURN_IF_ERROR(AllocatePixels(request, data));
  UELU_ASSIGN_OR_RETURN(data.dataset.fingerprint, ReadPixels(listing, request, host, data));
  data.dataset.description =
      absl::StrCat(data.folder_name, ", ", data.classes, " classes, ", data.train.labels.size(),
                   " training and ", data.test.labels.size(), " test images");
  if (settings.Text("image_statistics") == "own")
    data.statistics = StatisticsOf(data.train, data.side);
  return data;
}

}  // namespace uelu::data
