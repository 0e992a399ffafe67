// A request for a user's images, which are in pets/ of the scratch folder.
#ifndef UELU_TESTS_PLUGINS_EXPERIMENTS_DATA_IMAGE_FIXTURE_HPP_
#define UELU_TESTS_PLUGINS_EXPERIMENTS_DATA_IMAGE_FIXTURE_HPP_

#include <absl/strings/str_cat.h>

#include <fstream>

#include "plugins/experiments/data/images.hpp"
#include "tests/plugins/experiments/data/data_folder.hpp"

namespace uelu::data {

using ::testing::Contains;

// A square image of one shade of grey.
inline std::string GreyImage(int shade, int side = 2) {
  return absl::StrCat("P5 ", side, " ", side, " 255\n",
                      std::string(side * side, static_cast<char>(shade)));
}

// The first value of each image.
inline std::vector<int> ShadesOf(const Images& images) {
  std::vector<int> shades;
  for (std::size_t i = 0; i < images.labels.size(); ++i)
    shades.push_back(images.pixels[i * images.pixels.size() / images.labels.size()]);
  return shades;
}

struct OwnImages : DataFolder {
  OwnImages() {
    request.settings = Settings::Defaults(ImageDataSettings());
    request.settings.Set(Value::Text("dataset", "folder"));
    request.threads = 3;
  }

  absl::StatusOr<ImageData> LoadFrom(const std::filesystem::path& path) {
    recorder.notices.clear();
    request.settings.Set(Value::Path("image_dir", path));
    return LoadImages(request, recorder.host());
  }
  absl::StatusOr<ImageData> Load() { return LoadFrom(scratch / "pets/"); }
  absl::StatusOr<ImageData> LoadCase(const std::string& name) {
    return LoadFrom(Fixture("images/" + name));
  }

  // Unlike ScratchDir::Write, it does not wait for the disk.
  void Put(const std::string& name, const std::string& bytes) const {
    const std::filesystem::path path = scratch / "pets" / name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path, std::ios::binary) << bytes;
  }

  // Makes pets/ anew, with three images in each of these folders.
  void LayOut(std::initializer_list<const char*> folders) const {
    std::filesystem::remove_all(scratch / "pets");
    for (const char* folder : folders) {
      for (int i = 0; i < 3; ++i) Put(absl::StrCat(folder, "/", i, ".pgm"), GreyImage(i));
    }
  }
};

}  // namespace uelu::data

#endif  // UELU_TESTS_PLUGINS_EXPERIMENTS_DATA_IMAGE_FIXTURE_HPP_
