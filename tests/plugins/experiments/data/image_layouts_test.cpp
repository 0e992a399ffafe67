// Finding the splits and classes of a folder.
#include "plugins/experiments/data/images/splits.hpp"
#include "tests/plugins/experiments/data/image_fixture.hpp"

namespace uelu::data {
namespace {

namespace fs = std::filesystem;

struct ImageLayouts : OwnImages {
  std::string Found(std::initializer_list<const char*> folders) {
    LayOut(folders);
    const absl::StatusOr<ImageData> data = Load();
    return data.ok() ? data->dataset.description : data.status().ToString();
  }
};

TEST(SplitRoleOf, GoesByAWholeWordOfTheName) {
  for (const char* name : {"train", "Training", "seg_train", "train_set", "trainset", "TrainData",
                           "train2017", "Training Images"})
    EXPECT_EQ(SplitRoleOf(name), SplitRole::kTrain) << name;
  for (const char* name : {"restraint", "contest", "invalid", "train_test_split", "data", "oval"})
    EXPECT_EQ(SplitRoleOf(name), SplitRole::kNone) << name;
  EXPECT_EQ(SplitRoleOf("seg_pred"), SplitRole::kUnlabelled);
}

TEST_F(ImageLayouts, TheOrdinaryCasesHaveTheirClassesAndPrintThem) {
  EXPECT_EQ(LoadCase("split_prefixed").value().dataset.description,
            "split_prefixed, 3 classes, 12 training and 6 test images");
  EXPECT_THAT(recorder.notices,
              Contains("3 classes, with their training images: post (4), rail (4), ring (4)"));
  EXPECT_EQ(LoadCase("wrapped").value().dataset.description,
            "wrapped, 2 classes, 10 training and 4 test images");
  EXPECT_THAT(recorder.notices,
              Contains(HasSubstr("folders in " + Fixture("images/wrapped/shapes/train").string())));
  EXPECT_EQ(LoadCase("class_webp").value().classes, 3);
  EXPECT_THAT(LoadCase("flat_train"),
              StatusIs(kInvalid, HasSubstr("test, train are named as splits")));
  EXPECT_THAT(LoadCase("dup_nested"),
              StatusIs(kInvalid, HasSubstr("dup_nested/dup_nested has the same folders")));
}

TEST_F(ImageLayouts, SplitsAreFoundUnderTheNamesThatDownloadsHave) {
  const std::string right = "pets, 2 classes, 6 training and 3 test images";
  EXPECT_EQ(Found({"Training/cat", "Training/dog", "Test/dog", "test-multiple_pets", "papers"}),
            right);
  EXPECT_THAT(recorder.notices, Contains(HasSubstr("pets/papers, which has none")));
  EXPECT_THAT(recorder.notices, Contains("classes with no test images: cat"));
  EXPECT_EQ(Found({"seg_train/seg_train/cat", "seg_train/seg_train/dog", "seg_test/seg_test/dog",
                   "seg_pred/seg_pred"}),
            right);
  EXPECT_EQ(Found({"a/b/training_set/cat", "a/b/training_set/dog", "a/b/test_set/dog/deep"}),
            right);
  EXPECT_EQ(Found({"train/cat", "train/dog", "test/dog", "pets/train/cat", "pets/test/cat"}),
            right);
  EXPECT_THAT(recorder.notices, Contains(HasSubstr("pets/pets, which has none")));
}

TEST_F(ImageLayouts, TestsOnTheFirstFolderThatHasLabelsAndNamesTheOthers) {
  LayOut({"train/cat", "train/dog", "test/images", "val/dog", "validation/cat"});
  EXPECT_THAT(Load().value().test.labels, ElementsAre(1, 1, 1));
  for (const char* words : {"pets/test, which has none", "pets/validation: ", "are those in"})
    EXPECT_THAT(recorder.notices, Contains(HasSubstr(words)));
}

TEST_F(ImageLayouts, ATestSetIsHeldOutWhereNoneHasLabels) {
  const std::string held_out = "pets, 2 classes, 4 training and 2 test images";
  EXPECT_EQ(Found({"train/n01/images", "train/n02/images", "val/images", "test/images"}), held_out);
  EXPECT_EQ(Found({"train/cat", "train/dog"}), held_out);
  EXPECT_EQ(Found({"car", "train"}), held_out);
  EXPECT_EQ(Found({"valid", "invalid"}), held_out);
  EXPECT_EQ(Found({"bullet_train", "test_tube", "ant", "bee", "cow"}),
            "pets, 5 classes, 10 training and 5 test images");
  EXPECT_EQ(Found({"cat/tom", "cat/felix", "dog/rex", "dog/fido"}),
            "pets, 2 classes, 10 training and 2 test images");
}

TEST_F(ImageLayouts, SplitsEachOfAnyNumberOfClasses) {
  for (int i = 0; i < 5 * 900; ++i)
    Put(absl::StrCat(i / 5, "/", i, ".pgm"), GreyImage(i / 5 % 251));
  request.settings.Set(Value::Integer("image_size", 8));
  const ImageData data = Load().value();
  EXPECT_EQ(data.classes, 900);
  EXPECT_EQ(data.train.labels.size(), 3600);
  EXPECT_EQ(std::set(data.test.labels.begin(), data.test.labels.end()).size(), 900);
  const std::vector<int> shades = ShadesOf(data.test);
  const std::vector<int> trained = ShadesOf(data.train);
  for (std::size_t i = 0; i < trained.size(); ++i) ASSERT_EQ(trained[i], shades[i / 4]);
  EXPECT_THAT(recorder.notices, ElementsAre(HasSubstr("and 700 more")));
}

TEST_F(ImageLayouts, WhatCouldBeReadTwoWaysIsRefusedUntilTheSettingDecides) {
  const auto is_refused = [](const char* cause) {
    return AllOf(HasSubstr("INVALID_ARGUMENT"), HasSubstr(cause), HasSubstr("image_layout"));
  };
  EXPECT_THAT(Found({"color/cat", "color/dog", "grey/cat", "grey/dog"}),
              is_refused("grey could be a class, or a dataset of cat, dog"));
  EXPECT_THAT(Found({"data/cat", "data/dog", "figures"}), is_refused("data could be a class"));
  EXPECT_THAT(Found({"cat/train", "cat/test", "dog", "eel"}), is_refused("cat could be a class"));
  EXPECT_THAT(Found({"test/cat", "test/dog", "val/cat", "val/dog"}), is_refused("named as splits"));
  EXPECT_THAT(Found({"train/cat", "train/dog", "train/train/cat", "train/train/dog", "test/cat"}),
              is_refused("train/train has the same folders"));
  EXPECT_THAT(Found({"train/steam", "train/diesel", "car"}), is_refused("train could be a class"));
  request.settings.Set(Value::Text("image_layout", "classes"));
  EXPECT_EQ(Load().value().dataset.description, "pets, 2 classes, 7 training and 2 test images");
}

TEST_F(ImageLayouts, ThePartsOfADatasetAreNotTakenForClasses) {
  EXPECT_THAT(Found({"train", "test", "sample", "extra", "plots"}),
              HasSubstr(": test, train are named as splits"));
  EXPECT_THAT(Found({"trainval", "test"}), HasSubstr(": test is named as a split"));
  EXPECT_THAT(Found({"beaker", "flask", "test tube", "train"}),
              HasSubstr(": test tube, train are named as splits"));
  EXPECT_THAT(Found({"data", "data/cat", "data/dog", "figures"}),
              HasSubstr("data could be a class"));
  const auto is_refused = [](const char* cause) {
    return AllOf(HasSubstr(cause), HasSubstr("image_layout to \"splits\""));
  };
  EXPECT_THAT(Found({"train/train/cat", "train/train/dog", "train/val/cat", "test/cat"}),
              is_refused("train, val are named as splits"));
  EXPECT_THAT(Found({"train/rgb/cat", "train/rgb/dog", "train/grey/cat", "train/grey/dog", "test"}),
              is_refused("rgb could be a class"));
  EXPECT_THAT(Found({"train/images", "train/masks", "test/images", "test/masks"}),
              is_refused("train/images is not named as a class"));
}

TEST_F(ImageLayouts, TheSettingTakesTheSplitsAsTheyAre) {
  EXPECT_THAT(Found({"train/1/1", "train/1/2", "train/2/1", "test/2/1", "test_b/1"}),
              HasSubstr("image_layout to \"splits\""));
  request.settings.Set(Value::Text("image_layout", "splits"));
  EXPECT_EQ(Load().value().dataset.description, "pets, 2 classes, 9 training and 3 test images");
  EXPECT_THAT(recorder.notices, Contains(HasSubstr("test_b, whose name")));
  EXPECT_EQ(Found({"train/cat", "train/dog", "test/Cat", "test_a/cat", "test_b/cat"}),
            "pets, 2 classes, 4 training and 2 test images");
  EXPECT_THAT(Found({"cat", "dog"}), HasSubstr("has no folder named train"));
}

TEST_F(ImageLayouts, ALabelledTestSetIsNotDroppedWithAFalseCause) {
  EXPECT_THAT(Found({"train/cat", "train/dog", "test/Cat"}), HasSubstr("name them alike"));
  EXPECT_THAT(Found({"train/cat", "train/dog", "test/cats", "test/dogs", "val/cat"}),
              HasSubstr("test has the folders cats, dogs"));
  LayOut({"train/cat", "train/dog", "val/dog", "test_set/cat"});
  EXPECT_THAT(Load().value().test.labels, ElementsAre(1, 1, 1));
  EXPECT_THAT(recorder.notices, Contains(HasSubstr("test_set, since another set has a plainer")));
}

TEST_F(ImageLayouts, TwoTrainingOrTestSetsAreRefused) {
  EXPECT_THAT(Found({"train_a/cat", "train_a/dog", "train_b/cat", "train_b/dog"}),
              HasSubstr("train_b could each be the train set"));
  EXPECT_THAT(Found({"train/cat", "train/dog", "test_easy/cat", "test_hard/cat"}),
              HasSubstr("test_hard could each be the test set"));
}

TEST_F(ImageLayouts, NoClassOrImageVanishesUnsaid) {
  EXPECT_THAT(Found({"train/cat", "train/dog", "test/dog", "test/eel"}),
              HasSubstr("test/eel is a class that has no training images"));
  LayOut({"cat", "dog"});
  fs::create_directory(scratch / "pets/eel");
  fs::create_symlink("nowhere", scratch / "pets/gnu");
  for (const char* file : {"fox/a.txt", "loose.png", "dog/.DS_Store", "__MACOSX/cat/a.png"})
    Put(file, "");
  EXPECT_EQ(Load().value().classes, 2);
  EXPECT_THAT(recorder.notices,
              ElementsAre(HasSubstr("have no images: eel, fox, gnu (a broken link)"),
                          HasSubstr("pets/loose.png"), HasSubstr("fox/a.txt"),
                          HasSubstr("cat (2), dog (2)")));
  Put("fox/a.HEIC", "sizeftypheic");
  EXPECT_THAT(Load(), StatusIs(kInvalid, HasSubstr("fox/a.HEIC: it is a HEIC image")));
  for (const char* file : {"fox/b.ARW", "fox/c.nef"}) Put(file, GreyImage(0));
  EXPECT_THAT(Load(), StatusIs(kInvalid, AllOf(HasSubstr("b.ARW, "),
                                               HasSubstr("c.nef: it is a raw photograph"))));
}

TEST_F(ImageLayouts, ARawFileBesideItsJpegIsPassedOverAndACopyInOtherLettersIsRefused) {
  for (const char* file : {"cat/a.jpg", "cat/a.NEF", "cat/b.jpg", "cat/c.jpg", "dog/a.jpg"})
    Put(file, GreyImage(0));
  EXPECT_THAT(Load(), IsOk());
  EXPECT_THAT(recorder.notices, ::testing::Contains(HasSubstr("a.NEF")));
  for (const char* file : {"Data/Cat/a.jpg", "Data/Dog/a.jpg"}) Put(file, GreyImage(0));
  EXPECT_THAT(Load(), StatusIs(kInvalid, HasSubstr("seems to be a copy")));
}

TEST_F(ImageLayouts, SaysWhatAFolderWithoutClassesHolds) {
  EXPECT_THAT(Load(), StatusIs(kInvalid, HasSubstr("cannot list image_dir")));
  EXPECT_THAT(Found({"."}), HasSubstr("two classes. It has none; 3 images are in none"));
  EXPECT_THAT(Found({"train/cat"}), HasSubstr("two classes. It has only cat"));
  fs::create_directory_symlink("..", scratch / "pets/train/up");
  EXPECT_THAT(Load(),
              StatusIs(kInvalid, HasSubstr("train/up is a link to a folder that holds it")));
}

}  // namespace
}  // namespace uelu::data
