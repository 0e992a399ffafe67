// Decoding, caching and measuring a user's images.
#include <cmath>

#include "tests/plugins/experiments/data/image_fixture.hpp"
#include "tests/support/oracle.hpp"

namespace uelu::data {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;

struct ImagePixels : OwnImages {
  absl::StatusOr<std::vector<std::uint8_t>> PlanesOf(const std::string& bytes) {
    Put("train/cat/a.png", GreyImage(0));
    Put("train/dog/a.png", GreyImage(0));
    Put("test/dog/a.png", bytes);
    UELU_ASSIGN_OR_RETURN(const ImageData data, Load());
    return data.test.pixels;
  }

  // The cache keeps nothing of files that were written a moment ago.
  void Settle() const {
    for (const auto& entry : fs::recursive_directory_iterator(scratch / "pets"))
      fs::last_write_time(entry, fs::file_time_type::clock::now() - std::chrono::hours(1));
  }

  static std::string CaseFile(const std::string& name) {
    return ReadFile(Fixture("images/" + name)).value();
  }
};

TEST_F(ImagePixels, AgreeWithPillowsInEveryFormat) {
  UELU_SKIP_WITHOUT_PYTHON();
  fs::create_directory(scratch / "made");
  testing::AskOracle("images.py", {scratch / "made"});
  request.settings.Set(Value::Integer("image_size", 16));
  int compared = 0;
  for (const fs::path& file : fs::directory_iterator(scratch / "made")) {
    if (file.extension() == ".planes") continue;
    SCOPED_TRACE(file.filename());
    const auto ours = PlanesOf(ReadFile(file).value());
    if (file.filename() == "grey_alpha.tif") {
      EXPECT_THAT(ours, StatusIs(kInvalid, HasSubstr("grey TIFF with transparency")));
      continue;
    }
    if (file.filename() == "one_scan.jpg") {
      EXPECT_THAT(ours, StatusIs(kInvalid, HasSubstr("JPEG file that is cut short")));
      continue;
    }
    if (file.stem() == "white_drawing" || file.stem() == "clear_black") {
      EXPECT_THAT(ours, StatusIs(kInvalid, HasSubstr("set image_background")));
      continue;
    }
    ASSERT_THAT(ours, IsOk());
    const std::string right = ReadFile(file.string() + ".planes").value();
    const int tolerance = file.stem() == "cmyk" ? 2 : 0;  // the two round the inks differently
    for (std::size_t i = 0; i < ours->size(); ++i)
      ASSERT_NEAR((*ours)[i], static_cast<std::uint8_t>(right.at(i)), tolerance);
    ++compared;
  }
  EXPECT_GT(compared, 70);
}

// The digests are of what Pillow gives for the case's files, in the order of their names.
TEST_F(ImagePixels, OfTheOrdinaryCasesArePillows) {
  for (const auto& [name, digest] : {std::pair{"exif_phone", "f0a73899ffe010f2"},
                                     {"alpha_strokes", "724c79d49d6c9b39"},
                                     {"interlaced16_rgb", "de7ce554a4ddb9a3"},
                                     {"gamma_linear_grey", "c7c036c59a6efc52"},
                                     {"bmp_named_jpg", "84ced5427e50ac94"},
                                     {"no_eoi", "d738fa9e1d7b685b"},
                                     {"class_webp", "b8ee5ed430fb3cf1"}}) {
    std::set<fs::path> files;
    for (const auto& entry : fs::recursive_directory_iterator(Fixture("images/"s + name))) {
      if (entry.is_regular_file()) files.insert(entry);
    }
    Sha256 ours;
    for (const fs::path& file : files) {
      const std::vector<std::uint8_t> planes = PlanesOf(ReadFile(file).value()).value();
      ours.Add(std::string(planes.begin(), planes.end()));
    }
    EXPECT_EQ(ours.Finish().substr(0, 16), digest) << name;
  }
}

TEST_F(ImagePixels, AreTheMeansOfTheCentralSquaresAreas) {
  request.settings.Set(Value::Integer("image_size", 8));
  // A row of 12 shades, with a white pixel to the left and two to the right.
  std::string image = "P5\n# a comment\n15 12\n255\n";
  for (int y = 0; y < 12; ++y) {
    for (int x = -1; x < 14; ++x)
      image += static_cast<char>(x < 0 || x >= 12 ? 255 : 9 * x + y / 6);
  }
  const std::vector<std::uint8_t> planes = PlanesOf(image).value();
  ASSERT_EQ(planes.size(), 3 * 8 * 8);
  EXPECT_THAT(std::span(planes).first(8), ElementsAre(3, 15, 30, 42, 57, 69, 84, 96));
  EXPECT_THAT(std::span(planes).last(8), ElementsAre(4, 16, 31, 43, 58, 70, 85, 97));
  EXPECT_THAT(PlanesOf("P5 1 1 15\n\x05").value(), ::testing::Each(85));
}

TEST_F(ImagePixels, AFileMayLackItsEndMarkerButNoMore) {
  const std::string png = CaseFile("class_webp/post/post1.png");
  const std::string jpeg = CaseFile("cut_jpeg/post/post3.jpg");
  EXPECT_EQ(PlanesOf(png.substr(0, png.size() - 12)).value(), PlanesOf(png).value());
  EXPECT_EQ(PlanesOf(jpeg.substr(0, jpeg.size() - 2)).value(), PlanesOf(jpeg).value());
  EXPECT_THAT(LoadCase("cut_jpeg"),
              StatusIs(kInvalid, HasSubstr("rail/cut.jpg: it is a JPEG file that is cut short")));
}

TEST_F(ImagePixels, AllUnreadableFilesAreReportedTogetherWithTheirCauses) {
  const std::string png = CaseFile("class_webp/post/post1.png");
  const std::string webp = CaseFile("class_webp/ring/ring1.webp");
  std::string damaged = png;
  damaged[damaged.find("IDAT") + 9] ^= 1;
  const std::pair<std::string, std::string> files[] = {
      {"", "it is empty"},
      {"\n<html>", "it is HTML"},
      {"version https://git-lfs.github.com/spec/v1", "it is a Git LFS pointer"},
      {"\0\0\0\x1c"s + "ftypavif", "it is an AVIF image"},
      {"II+\0"s, "it is a BigTIFF image"},
      {"words", "it is not a PNG, JPEG"},
      {png.substr(0, png.size() - 30), "it is a PNG file that is cut short"},
      {webp.substr(0, webp.size() - 9), "it is a WebP file that is cut short"},
      {damaged, "it is a PNG file that is damaged"},
      {"P5 20000 10001 255\n", "it is larger than the limit of 200 megapixels"}};
  LayOut({"cat", "dog"});
  for (std::size_t i = 0; i < std::size(files); ++i)
    Put(absl::StrCat("dog/", i, ".jpg"), files[i].first);
  fs::create_symlink("nowhere", scratch / "pets/cat/link.png");

  ::testing::internal::CaptureStderr();
  const absl::Status status = Load().status();
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "");
  EXPECT_THAT(status,
              StatusIs(kInvalid, AllOf(HasSubstr("11 of 17 images"), HasSubstr("link.png"))));
  for (std::size_t i = 0; i < std::size(files); ++i)
    EXPECT_THAT(status.message(), HasSubstr(absl::StrCat("dog/", i, ".jpg: ", files[i].second)));
}

TEST_F(ImagePixels, ManyFailuresOfOneCauseDoNotHideAnother) {
  LayOut({"cat", "dog"});
  for (int i = 0; i < 400; ++i) Put(absl::StrCat("cat/", i, ".png"), "");
  Put("dog/z.png", "words");
  const std::string message(Load().status().message());
  EXPECT_THAT(message,
              AllOf(HasSubstr("401 of 407"), HasSubstr("and 390 more: it is empty (400 images)"),
                    HasSubstr("z.png: it is not a PNG")));
  EXPECT_LT(message.size(), 1 << 14);
}

TEST_F(ImagePixels, TheSettingChoosesTheBackgroundOfAWhiteDrawing) {
  // A BMP of 2 x 2 white pixels, of which the left two are transparent.
  std::string bmp = "BM";
  for (const std::uint32_t word :
       {86U, 0U, 70U,       56U,     2U,    2U,          0x200001U, 3U,  16U,       0U, 0U,
        0U,  0U, 0xFF0000U, 0xFF00U, 0xFFU, 0xFF000000U, 0xFFFFFFU, ~0U, 0xFFFFFFU, ~0U})
    bmp.append(reinterpret_cast<const char*>(&word), sizeof word);
  EXPECT_THAT(PlanesOf(bmp), StatusIs(kInvalid, HasSubstr("set image_background")));
  Settle();
  request.settings.Set(Value::Text("image_background", "white"));
  EXPECT_THAT(Load().value().test.pixels, ::testing::Each(255));
  request.settings.Set(Value::Text("image_background", "black"));
  const std::vector<std::uint8_t> planes = Load().value().test.pixels;
  EXPECT_EQ(planes.front(), 0);
  EXPECT_EQ(planes.back(), 255);
}

TEST_F(ImagePixels, AreCachedUntilAFileOrTheSizeChanges) {
  LayOut({"cat", "dog"});
  Settle();
  const auto decodes = [&] {
    recorder.progress.clear();
    EXPECT_THAT(Load(), IsOk());
    return recorder.progress.contains("decode");
  };
  const std::string first = Load().value().dataset.fingerprint;
  EXPECT_FALSE(decodes());

  const fs::path entry = *fs::directory_iterator(scratch / "images");
  std::fstream(entry, std::ios::in | std::ios::out) << "damage";
  EXPECT_TRUE(decodes());
  EXPECT_EQ(Load().value().dataset.fingerprint, first);

  Put("cat/0.pgm", GreyImage(9));
  Settle();
  EXPECT_NE(Load().value().dataset.fingerprint, first);
  request.settings.Set(Value::Integer("image_size", 48));
  EXPECT_TRUE(decodes());
  EXPECT_EQ(Load().value().test.pixels.size(), 2 * 3 * 48 * 48);
}

TEST_F(ImagePixels, TheStatisticsAreThoseOfTheTrainingImages) {
  Put("train/cat/a.ppm", "P6 1 1 255\n\x0a\x33\x64");
  Put("train/dog/a.ppm", "P6 1 1 255\n\x1e\x33\xc8");
  Put("test/dog/a.pgm", GreyImage(255));
  const ColourStatistics own = Load().value().statistics;
  const auto near = [](float shade) { return ::testing::FloatEq(shade / 255); };
  EXPECT_THAT(own.mean, ElementsAre(near(20), near(51), near(150)));
  EXPECT_THAT(own.deviation, ElementsAre(near(10), near(1), near(50)));
  EXPECT_THAT(own.padding, ElementsAre(20, 51, 150));
  request.settings.Set(Value::Text("image_statistics", "cifar100"));
  EXPECT_THAT(Load().value().statistics.mean, ElementsAre(0.5071F, 0.4867F, 0.4408F));
}

TEST_F(ImagePixels, ASizeThatCannotBeHadIsRefused) {
  LayOut({"cat", "dog"});
  request.settings.Set(Value::Integer("image_size", 1024));
  request.memory_bytes = 10'000'000;
  EXPECT_THAT(Load(),
              StatusIs(kInvalid, HasSubstr("6 images with an image_size of 1024 need 0.02")));
  request.settings.Set(Value::Text("dataset", "synthetic"));
  EXPECT_THAT(LoadFrom(""), StatusIs(kInvalid, HasSubstr("image_size is for dataset")));
}

TEST_F(ImagePixels, DecodingStopsWhenAsked) {
  LayOut({"cat", "dog"});
  recorder.should_stop = [] { return true; };
  EXPECT_THAT(Load(), StatusIs(absl::StatusCode::kCancelled, HasSubstr("interrupted")));
}

}  // namespace
}  // namespace uelu::data
