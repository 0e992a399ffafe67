// A user's images, with a subfolder for each class.
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <set>
#include <utility>

#include "plugins/experiments/data/image_file.hpp"
#include "plugins/experiments/data/images.hpp"
#include "plugins/experiments/data/progress.hpp"
#include "plugins/experiments/data/text/contents.hpp"
#include "sdk/base/digest.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"
#include "sdk/weights/weights.hpp"

namespace uelu::data {
namespace {

namespace fs = std::filesystem;

// The sorted image files of each class, by the class's name.
using Classes = std::map<std::string, std::vector<fs::path>>;

// Files that are not images of a class are added to `others`, for a single notice.
Classes ClassesIn(const fs::path& folder, std::vector<fs::path>& others) {
  const std::set<std::string> extensions = {".png", ".jpg", ".jpeg", ".jpe", ".jfif"};
  Classes classes;
  for (const fs::directory_entry& entry :
       fs::recursive_directory_iterator(folder, fs::directory_options::follow_directory_symlink)) {
    const fs::path name = entry.path().lexically_relative(folder);
    if (IsHidden(name) || entry.is_directory()) continue;
    const bool is_image = name.has_parent_path() &&
                          extensions.contains(absl::AsciiStrToLower(name.extension().string()));
    (is_image ? classes[*name.begin()] : others).push_back(entry.path());
  }
  for (auto& [name, files] : classes) std::ranges::sort(files);
  return classes;
}

// The subfolders that have one of those names in any letter case, in the order of `names`.
std::vector<fs::path> SubfoldersNamed(const fs::path& folder,
                                      std::initializer_list<const char*> names) {
  std::vector<fs::path> found;
  for (const char* name : names) {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      if (entry.is_directory() && absl::EqualsIgnoreCase(entry.path().filename().string(), name))
        found.push_back(entry.path());
    }
  }
  return found;
}

// Moves a share of each class to a test set, by a hash of the names: neighbours are often alike.
Classes HoldOut(double fraction, Classes& train) {
  Classes test;
  for (auto& [name, files] : train) {
    std::multimap<std::string, fs::path> shuffled;
    for (fs::path& file : std::exchange(files, {}))
      shuffled.emplace(Sha256Of(file.filename().string()), std::move(file));
    const std::size_t count = std::min<std::size_t>(
        std::lround(fraction * static_cast<double>(shuffled.size())), shuffled.size() - 1);
    for (auto& [hash, file] : shuffled)
      (test[name].size() < count ? test[name] : files).push_back(std::move(file));
  }
  return test;
}

absl::StatusOr<std::pair<Classes, Classes>> ListImages(const fs::path& folder,
                                                       const Request& request, const Host& host) {
  const std::vector<fs::path> train_folders = SubfoldersNamed(folder, {"train", "training"});
  std::vector<fs::path> others;
  Classes train = train_folders.empty() ? Classes() : ClassesIn(train_folders.front(), others);
  const bool is_split = !train.empty();  // otherwise "train" is the name of a class
  if (!is_split) {
    others.clear();
    train = ClassesIn(folder, others);
  }
  Classes test;
  fs::path test_folder;
  // A competition's test images have no labels, so its validation images are the test set.
  for (const fs::path& candidate :
       SubfoldersNamed(folder, {"test", "testing", "val", "valid", "validation"})) {
    if (!is_split) break;
    Classes classes = test.empty() ? ClassesIn(candidate, others) : Classes();
    if (std::ranges::any_of(classes, [&](const auto& one) { return train.contains(one.first); })) {
      test = std::move(classes);
      test_folder = candidate;
    } else {
      NoticeOnce(request, host,
                 absl::StrCat("passing over ", candidate.string(),
                              test.empty() ? ", which has none of the training classes"
                                           : ": validation images come from the training ones"));
    }
  }
  if (train.size() < 2) {
    return Invalid("image_dir ", folder.string(),
                   " needs a subfolder of PNG or JPEG files for each of at least two classes");
  }
  if (test.empty()) {
    test = HoldOut(request.settings.Number("image_test_fraction"), train);
  } else {
    NoticeOnce(request, host, absl::StrCat("the test images are those in ", test_folder.string()));
  }
  for (const auto& [name, files] : test) {
    if (!train.contains(name))
      return Invalid((test_folder / name).string() + " is a class that has no training images");
  }
  if (!others.empty()) {
    NoticeOnce(
        request, host,
        absl::StrCat("passing over files that are not a class's PNG or JPEG: ",
                     std::ranges::min(others).string(),
                     others.size() > 1 ? absl::StrCat(" and ", others.size() - 1, " more") : ""));
  }
  return std::pair(std::move(train), std::move(test));
}

absl::StatusOr<std::string> DecodeAll(const std::vector<fs::path>& files, const Request& request,
                                      const Host& host) {
  Sha256 key;
  for (const fs::path& file : files) {
    std::error_code reading_names_it;
    key.Add(absl::StrCat(file.string(), "\n", fs::file_size(file, reading_names_it), " ",
                         fs::last_write_time(file, reading_names_it).time_since_epoch().count(),
                         "\n"));
  }
  const fs::path cache =
      fs::path(request.data_dir) / "images" / (key.Finish().substr(0, 32) + ".safetensors");
  weights::File cached = weights::Read(cache).value_or(weights::File());
  weights::Array& pixels = cached.arrays["pixels"];
  if (pixels.bytes.size() == files.size() * kImageBytes) return std::move(pixels.bytes);

  pixels = {weights::Type::kU8,
            {std::ssize(files), kImageBytes},
            std::string(files.size() * kImageBytes, '\0')};
  const Progress progress = ProgressTo(host, "decode", "image");
  for (std::size_t i = 0; i < files.size(); ++i) {
    UELU_RETURN_IF_ERROR(progress(i + 1, std::ssize(files)));
    UELU_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(files[i]));
    UELU_RETURN_IF_ERROR(
        At("cannot read the image " + files[i].string(),
           DecodeImage(bytes, reinterpret_cast<std::uint8_t*>(&pixels.bytes[i * kImageBytes]))));
  }
  // With a data folder that is read-only, each run decodes for itself.
  if (MakeFolder(cache.parent_path()).ok()) weights::Write(cache, cached).IgnoreError();
  return std::move(pixels.bytes);
}

}  // namespace

absl::StatusOr<ImageData> LoadImageFolder(const Request& request, const Host& host) try {
  const fs::path folder = (request.settings.Path("image_dir") / fs::path()).parent_path();
  UELU_ASSIGN_OR_RETURN(const auto listed, ListImages(folder, request, host));
  const auto& [train, test] = listed;
  ImageData data;
  data.classes = std::ssize(train);
  data.folder_name = folder.filename();
  Sha256 digest;
  for (const auto& [classes, images] : {std::pair{&train, &data.train}, {&test, &data.test}}) {
    std::vector<fs::path> files;
    for (const auto& [name, own] : *classes) {
      files.insert(files.end(), own.begin(), own.end());
      images->labels.resize(
          files.size(), static_cast<std::int32_t>(std::distance(train.begin(), train.find(name))));
      digest.Add(absl::StrCat(files.size(), " ", own.empty() ? -1 : images->labels.back(), "\n"));
    }
    if (files.empty())
      return Invalid(folder.string() + " has too few images to hold any out for testing");
    UELU_ASSIGN_OR_RETURN(const std::string pixels, DecodeAll(files, request, host));
    digest.Add(pixels);
    images->pixels.assign(pixels.begin(), pixels.end());
  }
  data.dataset = {digest.Finish(), absl::StrCat(data.folder_name, ", ", data.classes, " classes, ",
                                                data.train.labels.size(), " training and ",
                                                data.test.labels.size(), " test images")};
  return data;
} catch (const fs::filesystem_error& error) {
  return Invalid("cannot list image_dir ", request.settings.Path("image_dir"), ": ",
                 error.code().message());
}

}  // namespace uelu::data
