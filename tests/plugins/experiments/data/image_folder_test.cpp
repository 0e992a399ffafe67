#include <png.h>
#include <turbojpeg.h>

#include "plugins/experiments/data/images.hpp"
#include "tests/plugins/experiments/data/data_folder.hpp"

namespace uelu::data {
namespace {

// Grey, with a central square whose left half is `shade` and whose right half is 0.
std::vector<std::uint8_t> HalfShaded(int width, int height, std::uint8_t shade) {
  std::vector<std::uint8_t> pixels(width * height);
  for (int i = 0; i < width * height; ++i) pixels[i] = i % width < width / 2 ? shade : 0;
  return pixels;
}

std::string Png(int width, int height, std::uint8_t shade) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = width;
  image.height = height;
  std::string bytes(1 << 16, '\0');
  png_alloc_size_t size = bytes.size();
  png_image_write_to_memory(&image, bytes.data(), &size, 0, HalfShaded(width, height, shade).data(),
                            0, nullptr);
  return bytes.substr(0, size);
}

std::string Jpeg(int side, std::uint8_t shade) {
  tjhandle jpeg = tj3Init(TJINIT_COMPRESS);
  tj3Set(jpeg, TJPARAM_QUALITY, 100);
  tj3Set(jpeg, TJPARAM_SUBSAMP, TJSAMP_GRAY);
  unsigned char* buffer = nullptr;
  std::size_t size = 0;
  tj3Compress8(jpeg, HalfShaded(side, side, shade).data(), side, 0, side, TJPF_GRAY, &buffer,
               &size);
  std::string bytes(reinterpret_cast<char*>(buffer), size);
  tj3Free(buffer);
  tj3Destroy(jpeg);
  return bytes;
}

struct ImageFolder : DataFolder {
  ImageFolder() {
    request.settings = Settings::Defaults(ImageDataSettings());
    request.settings.Set(Value::Text("dataset", "folder"));
    request.settings.Set(Value::Path("image_dir", scratch / "pets/"));
  }
  absl::StatusOr<ImageData> Load() { return LoadImages(request, recorder.host()); }
};

TEST_F(ImageFolder, ResizesPngAndJpegAndLabelsThemByTheirFolders) {
  scratch.Write("pets/train/cat/a.png", Png(100, 50, 200));
  scratch.Write("pets/train/dog/deep/b.JPG", Jpeg(16, 80));
  scratch.Write("pets/train/dog/.DS_Store", "");
  scratch.Write("pets/train/dog/Thumbs.db", "");
  scratch.Write("pets/Test/dog/misnamed.jpg", Png(32, 32, 7));
  const ImageData data = Load().value();
  EXPECT_THAT(data.train.labels, ElementsAre(0, 1));
  EXPECT_THAT(data.test.labels, ElementsAre(1));
  EXPECT_EQ(data.dataset.description, "pets, 2 classes, 2 training and 1 test images");
  for (const int plane : {0, 1024, 2048}) {
    EXPECT_EQ(data.train.pixels[plane + 15], 200);
    EXPECT_EQ(data.train.pixels[plane + 16], 0);
    EXPECT_NEAR(data.train.pixels[kImageBytes + plane + 15], 80, 1);
  }
  EXPECT_THAT(recorder.notices, ::testing::Contains(HasSubstr("Thumbs.db")));

  EXPECT_EQ(Load().value().dataset.fingerprint, data.dataset.fingerprint);
  scratch.Write("pets/train/cat/a.png", Png(64, 64, 100));
  EXPECT_NE(Load().value().dataset.fingerprint, data.dataset.fingerprint);
}

TEST_F(ImageFolder, TestsOnTheFirstFolderThatHasLabelsAndNamesTheOthers) {
  for (const char* file : {"train/cat/a.png", "train/dog/a.png", "test/images/a.png",
                           "val/dog/a.png", "validation/cat/a.png"})
    scratch.Write(absl::StrCat("pets/", file), Png(2, 2, 1));
  EXPECT_THAT(Load().value().test.labels, ElementsAre(1));
  EXPECT_THAT(recorder.notices,
              ElementsAre(HasSubstr("pets/test, which has none"), HasSubstr("pets/validation: "),
                          HasSubstr("are those in")));
}

TEST_F(ImageFolder, SplitsEachOfAnyNumberOfClasses) {
  for (int i = 0; i < 5 * 300; ++i)
    scratch.Write(
        absl::StrCat("pets/", i / 5 == 0 ? "train" : std::to_string(i / 5), "/", i, ".png"),
        Png(2, 2, 1));
  const ImageData data = Load().value();
  EXPECT_EQ(data.classes, 300);
  EXPECT_EQ(data.train.labels.size(), 1200);
  EXPECT_EQ(std::set(data.test.labels.begin(), data.test.labels.end()).size(), 300);
}

TEST_F(ImageFolder, NamesWhatItCannotRead) {
  EXPECT_THAT(Load(), StatusIs(kInvalid, HasSubstr("cannot list image_dir")));
  scratch.Write("pets/train/cat/a.png", Png(4, 4, 1));
  EXPECT_THAT(Load(), StatusIs(kInvalid, HasSubstr("at least two classes")));
  scratch.Write("pets/test/cat/a.png", Png(4, 4, 1));
  for (const std::string& bytes :
       {std::string("<html>"), Png(64, 64, 9).substr(0, 70), Jpeg(256, 9).substr(0, 600)}) {
    scratch.Write("pets/train/dog/bad.jpg", bytes);
    EXPECT_THAT(Load(), StatusIs(kInvalid, HasSubstr("dog/bad.jpg: ")));
  }
}

}  // namespace
}  // namespace uelu::data
