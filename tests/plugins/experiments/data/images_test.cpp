#include "plugins/experiments/data/images.hpp"

#include <array>
#include <map>
#include <numeric>

#include "plugins/experiments/data/cifar.hpp"
#include "tests/plugins/experiments/data/data_folder.hpp"
#include "tests/support/archives.hpp"

namespace uelu::data {
namespace {

namespace fs = std::filesystem;

// Each image's pixels are 100 more than its label.
std::string CifarRecords(std::initializer_list<int> labels, char coarse = 19) {
  std::string bytes;
  for (const int label : labels) {
    bytes += {coarse, static_cast<char>(label)};
    bytes.append(kImageBytes, static_cast<char>(100 + label));
  }
  return bytes;
}

struct Cifar : DataFolder {
  Cifar() { request.settings = Settings::Defaults(ImageDataSettings()); }

  absl::StatusOr<ImageData> Load() { return LoadCifar(official, request, recorder.host()); }
  void PutBinaries(const std::string& train_bytes) const {
    scratch.Write("cifar-100-binary/train.bin", train_bytes);
    scratch.Write("cifar-100-binary/test.bin", test);
  }

  std::string train = CifarRecords({3, 99, 0});
  std::string test = CifarRecords({7});
  std::string archive = testing::TarGz({{"cifar-100-binary/fine_label_names.txt", "apple\n"},
                                        {"cifar-100-binary/test.bin", test},
                                        {"cifar-100-binary/train.bin", train}});
  RemoteFile official = Publish("cifar-100-binary", "cifar-100-binary.tar.gz", archive);
};

TEST_F(Cifar, DownloadsUnpacksAndStaysOfficialWithoutTheArchive) {
  const LoopbackServer server(
      [&](const std::string& head, int) { return testing::FileResponse(head, archive); });
  GoOnline(server);
  const auto first = Load();
  ASSERT_THAT(first, IsOk());
  EXPECT_THAT(first->train.labels, ElementsAre(3, 99, 0));
  EXPECT_THAT(first->test.labels, ElementsAre(7));
  ASSERT_EQ(first->train.pixels.size(), 3 * kImageBytes);
  EXPECT_EQ(first->train.pixels[kImageBytes - 1], 103);
  EXPECT_EQ(first->train.pixels[kImageBytes], 199);
  EXPECT_EQ(first->dataset.flags, 0);

  ASSERT_TRUE(fs::remove(scratch / "cifar-100-binary/cifar-100-binary.tar.gz"));
  request.offline = true;
  const auto second = Load();
  ASSERT_THAT(second, IsOk());
  EXPECT_EQ(second->dataset.fingerprint, first->dataset.fingerprint);
  EXPECT_EQ(second->dataset.flags, 0);
  EXPECT_THAT(recorder.notices, IsEmpty());
}

TEST_F(Cifar, AUsersFolderIsUnofficialUntilTheArchiveVouchesForIt) {
  PutBinaries(train);
  EXPECT_EQ(Load().value().dataset.flags, UELU_DATASET_UNOFFICIAL);
  EXPECT_THAT(recorder.notices, ElementsAre(HasSubstr("official")));
  scratch.Write("cifar-100-binary.tar.gz", archive);
  EXPECT_EQ(Load().value().dataset.flags, 0);

  PutBinaries(CifarRecords({1}));
  const ImageData changed = Load().value();
  EXPECT_EQ(changed.dataset.flags, UELU_DATASET_UNOFFICIAL);
  EXPECT_THAT(changed.train.labels, ElementsAre(1));
}

TEST_F(Cifar, TheFingerprintFollowsWhatIsUsed) {
  const auto fingerprint = [&](const std::string& bytes) {
    PutBinaries(bytes);
    return Load().value().dataset.fingerprint;
  };
  EXPECT_EQ(fingerprint(CifarRecords({3, 4}, 0)), fingerprint(CifarRecords({3, 4}, 5)));
  EXPECT_NE(fingerprint(CifarRecords({3, 4})), fingerprint(CifarRecords({4, 3})));
  EXPECT_NE(fingerprint(train), fingerprint(train.substr(0, train.size() - 1) + "x"));
}

TEST_F(Cifar, EntriesLandOnlyInTheirFolder) {
  request.data_dir = scratch / "a/data";
  scratch.Write("a/data/cifar-100-binary.tar.gz",
                testing::TarGz({{"../../train.bin", train},
                                {"../stray", "x"},
                                {(scratch / "test.bin").string(), test}}));
  EXPECT_EQ(Load().value().dataset.flags, UELU_DATASET_UNOFFICIAL);
  EXPECT_THAT(Files(),
              ElementsAre("a/data/cifar-100-binary.tar.gz", "a/data/cifar-100-binary/test.bin",
                          "a/data/cifar-100-binary/train.bin"));
}

TEST_F(Cifar, AnArchiveServesWhereNothingCanBeWritten) {
  scratch.Write("cifar-100-binary.tar.gz", archive);
  scratch.Write("cifar-100-binary", "A file in the folder's place stops even root from writing.");
  const auto data = Load();
  ASSERT_THAT(data, IsOk());
  EXPECT_THAT(data->train.labels, ElementsAre(3, 99, 0));
  EXPECT_EQ(data->dataset.flags, 0);
}

TEST_F(Cifar, RefusesTruncationAndLabelsOutOfRange) {
  PutBinaries(train.substr(0, train.size() - 1));
  EXPECT_THAT(Load(), StatusIs(kInvalid, HasSubstr("train.bin: truncated: image 3")));
  PutBinaries("");
  EXPECT_THAT(Load(), StatusIs(kInvalid, HasSubstr("truncated: image 1")));
  PutBinaries(CifarRecords({1, 100}));
  EXPECT_THAT(Load(), StatusIs(kInvalid, HasSubstr("image 2 has the label 100")));
}

TEST_F(Cifar, ABadArchiveLeavesNothing) {
  const std::string whole = testing::TarGz({{"train.bin", train}});
  for (const std::string& bytes : {whole.substr(0, whole.size() / 2), std::string("<html>"),
                                   testing::TarGz({{"cifar-100-python/train", "pickle"}})}) {
    scratch.Write("cifar-100-binary.tar.gz", bytes);
    EXPECT_THAT(Load(), StatusIs(kInvalid, HasSubstr("cifar-100-binary.tar.gz: ")));
    EXPECT_THAT(Files(), ElementsAre("cifar-100-binary.tar.gz"));
  }
}

// One image, as Python 2 pickled the official files.
std::string Python2Pickle(char label) {
  using namespace std::string_literals;
  return "\x80\x02}(U\x0b"s + "fine_labels]K" + label + "aU\x04" +
         "datacnumpy.core.multiarray\n_reconstruct\n)R(K\x01K\x01M\x00\x0c\x86N\x89T\x00\x0c\x00\x00"s +
         std::string(kImageBytes, static_cast<char>(100 + label)) + "tbu.";
}

TEST_F(Cifar, ThePythonVersionGivesTheSameImages) {
  PutBinaries(CifarRecords({3}));
  const std::string fingerprint = Load().value().dataset.fingerprint;
  scratch.Write("cifar-100-python/train", Python2Pickle(3));
  fs::copy(Fixture("cifar_protocol5.pickle"), scratch / "cifar-100-python/test");
  for (const char* missing : {"cifar-100-binary", "cifar-100-binary/test.bin"}) {
    fs::remove_all(scratch / missing);
    const auto data = Load();
    ASSERT_THAT(data, IsOk());
    EXPECT_EQ(data->dataset.fingerprint, fingerprint);
    EXPECT_EQ(data->dataset.flags, UELU_DATASET_UNOFFICIAL);
  }

  fs::remove_all(scratch / "cifar-100-binary");
  scratch.Write("cifar-100-python/train", Python2Pickle(100));
  EXPECT_THAT(Load(), StatusIs(kInvalid, HasSubstr("train: the label of image 1")));
  scratch.Write("cifar-100-python/train", Python2Pickle(3).substr(0, 2000));
  EXPECT_THAT(Load(), StatusIs(kInvalid, HasSubstr("train: its pickle is damaged")));
  scratch.Write("cifar-100-python/train", "}.");
  EXPECT_THAT(Load(), StatusIs(kInvalid, HasSubstr("not CIFAR-100")));
}

TEST_F(Cifar, ThePythonVersionsArchiveIsReadAsItsFolderIs) {
  PutBinaries(CifarRecords({3}));
  const std::string fingerprint = Load().value().dataset.fingerprint;
  fs::remove_all(scratch / "cifar-100-binary");
  scratch.Write("cifar-100-python.tar.gz", testing::TarGz({{"cifar-100-python/meta", "}."}}));
  EXPECT_THAT(Load(), StatusIs(kInvalid, HasSubstr("python.tar.gz: it holds no file named train")));
  scratch.Write("cifar-100-python.tar.gz",
                testing::TarGz({{"cifar-100-python/test", Python2Pickle(7)},
                                {"cifar-100-python/train", Python2Pickle(3)}}));
  EXPECT_EQ(Load().value().dataset.fingerprint, fingerprint);
  EXPECT_THAT(Files(), ElementsAre("cifar-100-binary/test.bin", "cifar-100-binary/train.bin",
                                   "cifar-100-python.tar.gz"));
}

TEST_F(Cifar, MissingImagesAreNeverMadeUp) {
  scratch.Write("sample/train.bin", train);
  scratch.Write("sample/test.bin", test);
  EXPECT_THAT(LoadImages(request, recorder.host()),
              StatusIs(kNotFound, AllOf(HasSubstr("~kriz/cifar-100-binary.tar.gz"),
                                        HasSubstr((scratch / "sample").string()))));
}

using SyntheticImages = Cifar;

TEST_F(SyntheticImages, AreLabelledAsSuchAndTheirColourGivesTheirClass) {
  request.settings.Set(Value::Text("dataset", "synthetic"));
  const ImageData data = LoadImages(request, recorder.host()).value();
  EXPECT_EQ(data.dataset.flags, UELU_DATASET_SYNTHETIC);
  EXPECT_THAT(data.dataset.description, HasSubstr("synthetic"));
  EXPECT_EQ(data.dataset.fingerprint,
            "b61c72de0ca3bc3ddcfa536d2908c053d55d1091f32f0a3b0ad6652f10d02a3a");
  EXPECT_THAT(Files(), IsEmpty());

  const auto colour = [](const Images& images, std::size_t image) {
    constexpr int kPlane = kImageSide * kImageSide;
    std::array<int, 3> levels{};
    const std::uint8_t* plane = &images.pixels[image * kImageBytes];
    for (int& level : levels) {
      level = (std::accumulate(plane, plane + kPlane, 0) / kPlane - 55) / 50;
      plane += kPlane;
    }
    return levels;
  };
  std::map<std::array<int, 3>, int> classes;
  for (std::size_t i = 0; i < 200; ++i) classes[colour(data.train, i)] = data.train.labels[i];
  EXPECT_EQ(classes.size(), 10);
  for (std::size_t i = 0; i < data.test.labels.size(); ++i) {
    ASSERT_EQ(classes[colour(data.test, i)], data.test.labels[i]);
  }
}

}  // namespace
}  // namespace uelu::data
