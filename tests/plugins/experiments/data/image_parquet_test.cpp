// Hugging Face's Parquet files of images.
#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/column_writer.h>
#include <parquet/file_writer.h>

#include "tests/plugins/experiments/data/image_fixture.hpp"

namespace uelu::data {
namespace {

using LabelColumns = std::map<std::string, std::vector<std::int64_t>>;

// Row i has an image whose shade is shades[i], or none if that is negative. Each row is a group.
// A column named "labels" holds lists.
std::string ImageTable(const std::vector<int>& shades, const LabelColumns& labels,
                       const std::string& features = "") {
  using parquet::schema::GroupNode;
  using parquet::schema::PrimitiveNode;
  constexpr auto kOptional = parquet::Repetition::OPTIONAL;
  parquet::schema::NodeVector fields = {GroupNode::Make(
      "image", kOptional, {PrimitiveNode::Make("bytes", kOptional, parquet::Type::BYTE_ARRAY)})};
  for (const auto& [name, values] : labels) {
    const auto repetition = name == "labels" ? parquet::Repetition::REPEATED : kOptional;
    fields.push_back(PrimitiveNode::Make(name, repetition, parquet::Type::INT64));
  }
  const auto sink = arrow::io::BufferOutputStream::Create().ValueOrDie();
  const auto file = parquet::ParquetFileWriter::Open(
      sink,
      std::static_pointer_cast<GroupNode>(
          GroupNode::Make("schema", parquet::Repetition::REQUIRED, fields)),
      parquet::default_writer_properties(),
      arrow::key_value_metadata({"huggingface"},
                                {R"({"info": {"features": {)" + features + "}}}"}));
  for (std::size_t row = 0; row < shades.size(); ++row) {
    parquet::RowGroupWriter* group = file->AppendRowGroup();
    const std::string bytes = GreyImage(shades[row]);
    const parquet::ByteArray image(bytes);
    std::int16_t definition = shades[row] < 0 ? 1 : 2;
    static_cast<parquet::ByteArrayWriter*>(group->NextColumn())
        ->WriteBatch(1, &definition, nullptr, &image);
    definition = 1;
    const std::int16_t repetition = 0;
    for (const auto& [name, values] : labels) {
      static_cast<parquet::Int64Writer*>(group->NextColumn())
          ->WriteBatch(1, &definition, &repetition, &values[row]);
    }
  }
  file->Close();
  return sink->Finish().ValueOrDie()->ToString();
}

constexpr char kPetNames[] = R"("label": {"names": ["dog", "eel", "cat"], "_type": "ClassLabel"})";

using ImageParquet = OwnImages;

TEST_F(ImageParquet, AFolderOrAFileOfPyArrowsIsRead) {
  EXPECT_EQ(LoadCase("hf_parquet").value().dataset.description,
            "hf_parquet, 2 classes, 10 training and 4 test images");
  EXPECT_EQ(LoadCase("hf_parquet/train-00000-of-00001.parquet").value().dataset.description,
            "train-00000-of-00001.parquet, 2 classes, 8 training and 2 test images");
}

TEST_F(ImageParquet, ShardsAreJoinedAndTheMetadataNamesTheClasses) {
  const auto table = [](const std::vector<int>& shades, const std::vector<std::int64_t>& labels) {
    return ImageTable(shades, {{"id", labels}, {"label", labels}}, kPetNames);
  };
  Put("data/train-00000-of-00002-a1.parquet", table({1, 2, 3}, {2, -1, 0}));
  Put("data/train-00001-of-00002-b2.parquet", table({4, 5}, {0, 2}));
  Put("data/test-00000-of-00001.parquet", table({6}, {-1}));
  Put("data/validation-00000-of-00001.parquet", table({7, 8}, {2, 0}));
  Put("assets/preview.png", GreyImage(0));
  const ImageData data = Load().value();
  EXPECT_THAT(ShadesOf(data.train), ElementsAre(3, 4, 1, 5));
  EXPECT_THAT(data.train.labels, ElementsAre(0, 0, 1, 1));
  EXPECT_THAT(ShadesOf(data.test), ElementsAre(8, 7));
  EXPECT_THAT(recorder.notices,
              ElementsAre(HasSubstr("classes in label"), HasSubstr("no training images: eel"),
                          HasSubstr("have no label: 1"), HasSubstr("test*.parquet, which has none"),
                          HasSubstr("validation*.parquet"), HasSubstr("dog (2), cat (2)")));
}

TEST_F(ImageParquet, OfSeveralLabelColumnsTheSettingChooses) {
  Put("default/train/0000.parquet",
      ImageTable({1, 2, 3}, {{"coarse", {5, 5, -1}}, {"fine", {10, 9, 8}}}));
  Put("default/test/0000.parquet", ImageTable({4}, {{"coarse", {5}}}));
  EXPECT_THAT(Load(), StatusIs(kInvalid, HasSubstr("set label_column to one of coarse, fine")));
  request.settings.Set(Value::Text("label_column", "corse"));
  EXPECT_THAT(Load(), StatusIs(kInvalid, HasSubstr("did you mean \"coarse\"")));
  request.settings.Set(Value::Text("label_column", "fine"));
  EXPECT_THAT(Load(), StatusIs(kInvalid, HasSubstr("another value in most rows of fine")));
  request.settings.Set(Value::Text("label_column", "coarse"));
  EXPECT_THAT(ShadesOf(Load().value().train), ElementsAre(3, 1, 2));
}

TEST_F(ImageParquet, AColumnThatMayNotBeTheClassesIsNotTakenUnasked) {
  const auto load = [&](const LabelColumns& labels, const std::string& features = "") {
    Put("train.parquet", ImageTable({1, 2, 3, 4, 5}, labels, features));
    return Load().status().ToString();
  };
  const std::vector<std::int64_t> values = {0, 0, 0, 1, 1};
  EXPECT_THAT(load({{"labels", values}, {"source", values}}),
              AllOf(HasSubstr("labels does not hold one integer"), HasSubstr("label_column")));
  EXPECT_THAT(load({{"width", values}}), HasSubstr("set label_column to one of width"));
  EXPECT_THAT(load({{"label", values}, {"source", values}}, R"("source": {"names": ["a", "b"]})"),
              HasSubstr("set label_column to one of label, source"));
  request.settings.Set(Value::Text("label_column", "source"));
  EXPECT_EQ(load({{"labels", values}, {"source", values}}), "OK");
  EXPECT_THAT(load({{"source", {0, 1, 2, 3, 3}}}), HasSubstr("those are not classes"));
}

TEST_F(ImageParquet, ASplitHasEachOfItsShardsOnceAndNoOthers) {
  const std::string table = ImageTable({1, 2, 3, 4, 5}, {{"label", {0, 0, 0, 1, 1}}});
  const auto load = [&](std::initializer_list<const char*> stems) {
    LayOut({});
    for (const char* stem : stems) Put(absl::StrCat(stem, ".parquet"), table);
    return Load().status().ToString();
  };
  EXPECT_EQ(load({"train_1", "train_2", "test_2020"}), "OK");
  EXPECT_EQ(load({"train/part-0-a", "train/part-1-b"}), "OK");
  EXPECT_THAT(load({"train/0000", "train/0002"}), HasSubstr("a shard is missing"));
  EXPECT_THAT(load({"train", "test-0-of-2"}), HasSubstr("has 1 shards, and their names say 2"));
  EXPECT_THAT(load({"train-0-of-1-a", "train-0-of-2", "train-1-of-2"}), HasSubstr("two versions"));
  EXPECT_THAT(load({"train-0-of-1-a", "train-0-of-1-b"}), HasSubstr("two versions"));
  EXPECT_THAT(load({"fold_a-0-of-1", "holdout-0-of-1"}), HasSubstr("named as the training set"));
  EXPECT_THAT(load({"train_1-0-of-1", "train_2-0-of-1"}), HasSubstr("could each be the train"));
  EXPECT_THAT(load({"train", "train_part2"}), HasSubstr("train_part2*.parquet could be a part"));
  EXPECT_THAT(load({"train-0-of-3", "train-2-of-3"}), HasSubstr("their names say 3"));
  EXPECT_THAT(LoadFrom(scratch / "pets/train-2-of-3.parquet"), IsOk());
}

TEST_F(ImageParquet, BesideFoldersOfImagesASettingDecides) {
  LayOut({"assets", "figures"});
  Put("data/train.parquet", ImageTable({1, 2, 3, 4, 5}, {{"label", {0, 0, 0, 1, 1}}}));
  EXPECT_THAT(Load(), StatusIs(kInvalid, HasSubstr("For Parquet, set image_column to image")));
  request.settings.Set(Value::Text("image_column", "image"));
  EXPECT_THAT(Load().value().dataset.description, HasSubstr("4 training and 1 test"));
  request.settings.Set(Value::Text("image_layout", "classes"));
  EXPECT_THAT(Load().value().dataset.description, HasSubstr("4 training and 2 test"));
}

TEST_F(ImageParquet, SaysWhatToDoWithAnArchiveOrAPointer) {
  Put("train.parquet", "version https://git-lfs.github.com/spec/v1\n");
  EXPECT_THAT(Load(), StatusIs(kInvalid, HasSubstr("git lfs pull")));
  Put("all.zip", "PK");
  EXPECT_THAT(LoadFrom(scratch / "pets/all.zip"), StatusIs(kInvalid, HasSubstr("unpack it")));
}

TEST_F(ImageParquet, WhatCannotBeReadRightlyIsRefused) {
  const auto table = [](const std::vector<int>& shades, const std::vector<std::int64_t>& labels) {
    return ImageTable(shades, {{"label", labels}}, kPetNames);
  };
  const auto is_refused = [](const char* cause) { return StatusIs(kInvalid, HasSubstr(cause)); };
  Put("a/train.parquet", table({1, -1}, {0, 2}));
  Put("a/test.parquet", table({1, 2}, {0, 1}));
  EXPECT_THAT(Load(), is_refused("has the class eel, with no training images"));
  Put("a/test.parquet", ImageTable({1}, {{"label", {0}}}, R"("label": {"names": ["cat"]})"));
  EXPECT_THAT(Load(), is_refused("test.parquet numbers its classes otherwise"));
  Put("a/test.parquet", table({1}, {0}).substr(0, 50));
  EXPECT_THAT(Load(), is_refused("test.parquet is not a whole Parquet file"));
  Put("a/test.parquet", table({1}, {0}));
  EXPECT_THAT(Load(), is_refused("train.parquet, row 2: it holds no image"));
  Put("b/train.parquet", table({1, 2}, {0, 2}));
  EXPECT_THAT(Load(), is_refused("b/train*.parquet could each be the train set"));
}

}  // namespace
}  // namespace uelu::data
