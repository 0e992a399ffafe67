// Batches, augmentation and learning rates.
#include "plugins/experiments/tasks/tasks.hpp"

#include <gmock/gmock.h>

#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "plugins/experiments/sizes.hpp"
#include "plugins/experiments/tasks/epoch_order.hpp"
#include "plugins/experiments/tasks/optimiser_settings.hpp"
#include "tests/plugins/experiments/sizes.hpp"

namespace uelu::experiments {
namespace {

using namespace train;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using Numbers = std::vector<std::int64_t>;

Numbers ToNumbers(const Tensor& tensor) {
  const Tensor flat = tensor.to(at::kLong).contiguous();
  return {flat.data_ptr<std::int64_t>(), flat.data_ptr<std::int64_t>() + flat.numel()};
}

// Red is a pixel's row + 1 and green its column + 1. Blue is 255, and the label is index % 100.
std::unique_ptr<Task> Images(std::int64_t count, const Sizes& sizes, int seed = 1,
                             const Settings& defaults = {}) {
  std::vector<std::uint8_t> image(data::kImageBytes, 255);
  for (int i = 0; i < 1024; ++i) {
    image[i] = i / 32 + 1;
    image[1024 + i] = i % 32 + 1;
  }
  data::ImageData images;
  images.train.pixels.reserve(count * data::kImageBytes);
  for (std::int64_t i = 0; i < count; ++i) {
    images.train.pixels.insert(images.train.pixels.end(), image.begin(), image.end());
    images.train.labels.push_back(i % 100);
  }
  return MakeImageTask(With(WithDefaults(ImageTaskSettings(), defaults), sizes),
                       std::make_shared<data::ImageData>(std::move(images)), seed);
}

Numbers Pixels(const Tensor& image) {
  constexpr std::array kMean = {0.5071, 0.4867, 0.4408};
  constexpr std::array kDeviation = {0.2675, 0.2565, 0.2761};
  const Tensor pixels = image.clone();
  for (int c = 0; c < 3; ++c) pixels[c].mul_(kDeviation.at(c)).add_(kMean.at(c)).mul_(255);
  EXPECT_LT(pixels.sub(pixels.round()).abs().max().item<double>(), 1e-3);
  return ToNumbers(pixels.round());
}

Numbers CropOfImage(std::int64_t down, std::int64_t right, bool flipped) {
  Numbers pixels(data::kImageBytes);
  for (int i = 0; i < 1024; ++i) {
    const std::int64_t row = i / 32 + down;
    const std::int64_t column = (flipped ? 31 - i % 32 : i % 32) + right;
    if (row < 0 || row > 31 || column < 0 || column > 31) continue;
    pixels[i] = row + 1;
    pixels[1024 + i] = column + 1;
    pixels[2048 + i] = 255;
  }
  return pixels;
}

TEST(ImageTask, HoldsOutThePythonStudysImagesUnaugmented) {
  const auto task = Images(50'000, {});
  const Batch batch = task->ProbeBatches().make(0);
  EXPECT_THAT(ToNumbers(batch.targets.narrow(0, 0, 3)),
              ElementsAre(12382 % 100, 31033 % 100, 8264 % 100));
  EXPECT_EQ(Pixels(batch.inputs[0]), CropOfImage(0, 0, false));
  EXPECT_EQ(task->ProbeBatches().count, 20);
  EXPECT_EQ(task->steps(), 20 * 352);
}

TEST(ImageTask, ShowsEachTrainingImageOnceAnEpochInANewOrder) {
  const auto task = Images(100, {{"val_size", 10}, {"batch_size", 32}});
  std::array<Numbers, 2> epochs;
  for (int step = 1; step <= 6; ++step) {
    const Numbers labels = ToNumbers(task->TrainingBatch(step).targets);
    EXPECT_EQ(labels.size(), step % 3 == 0 ? 26 : 32);
    EXPECT_EQ(task->EvaluatesAfter(step), step % 3 == 0);
    std::ranges::copy(labels, std::back_inserter(epochs.at((step - 1) / 3)));
  }
  EXPECT_NE(epochs[0], epochs[1]);
  for (const Numbers& epoch : epochs) {
    std::set seen(epoch.begin(), epoch.end());
    for (const std::int64_t label : ToNumbers(task->ProbeBatches().make(0).targets))
      seen.insert(label);
    EXPECT_EQ(seen.size(), 100);
  }
}

TEST(ImageTask, CropsAndFlipsUniformly) {
  constexpr int kEach = 20;
  const Tensor images = Images(162 * kEach + 1, {{"val_size", 1}, {"batch_size", 162 * kEach}})
                            ->TrainingBatch(1)
                            .inputs;
  std::map<std::array<std::int64_t, 3>, int> counts;
  for (std::int64_t i = 0; i < images.size(0); ++i) {
    const Numbers pixels = Pixels(images[i]);
    constexpr int kCentre = 16 * 32 + 16;
    const bool flipped = pixels[1024 + kCentre] > pixels[1024 + kCentre + 1];
    const std::int64_t down = pixels[kCentre] - 17;
    const std::int64_t right = pixels[1024 + kCentre] - (flipped ? 16 : 17);
    ASSERT_LE(std::max(std::abs(down), std::abs(right)), 4);
    ASSERT_EQ(pixels, CropOfImage(down, right, flipped));
    ++counts[{down, right, flipped ? 1 : 0}];
  }
  ASSERT_EQ(counts.size(), 162);
  double chi_squared = 0;
  for (const auto& [crop, count] : counts) chi_squared += std::pow(count - kEach, 2) / kEach;
  EXPECT_LT(chi_squared, 161 + 5 * std::sqrt(2 * 161));
}

TEST(ImageTask, OwnImagesHaveTheirSizeAndStatisticsAndAreFlippedOnlyWhenAsked) {
  // Each plane's pixel is its column + 1, and is normalised to that less 100, the padding.
  constexpr int kSide = 16;
  data::ImageData images{
      .train = {}, .test = {}, .dataset = {}, .folder_name = "arrows", .side = kSide};
  images.statistics.mean.fill(100.0F / 255);
  images.statistics.deviation.fill(1.0F / 255);
  images.statistics.padding.fill(100);
  images.train.labels.resize(200);
  for (int i = 0; i < 200 * 3 * kSide * kSide; ++i) images.train.pixels.push_back(i % kSide + 1);
  const auto batch = [&](bool flip) {
    Settings settings = With(ImageTaskSettings(), {});
    settings.Set(Value::Bool("flip", flip));
    const auto task = MakeImageTask(settings, std::make_shared<data::ImageData>(images), 1);
    return task->TrainingBatch(1).inputs.add(100).round();
  };
  const auto distinct = [](const Tensor& values) {
    const Numbers numbers = ToNumbers(values);
    return std::set(numbers.begin(), numbers.end());
  };
  const auto slopes = [](const Tensor& inputs) {
    return inputs.select(2, 8).select(2, 9).sub(inputs.select(2, 8).select(2, 8));
  };
  const Tensor unflipped = batch(false);
  EXPECT_THAT(unflipped.sizes(), ElementsAre(128, 3, kSide, kSide));
  EXPECT_THAT(distinct(unflipped.select(2, 8).select(2, 0)), ElementsAre(1, 2, 3, 100));
  EXPECT_THAT(distinct(slopes(unflipped)), ElementsAre(1));
  EXPECT_THAT(distinct(slopes(batch(true))), ElementsAre(-1, 1));
}

TEST(ImageTask, TrainsAtThisEpochsRateAndRecordsTheNext) {
  const auto task = Images(100, {{"val_size", 10}, {"batch_size", 32}});
  EXPECT_DOUBLE_EQ(task->LearningRate(3), 3e-4);
  EXPECT_DOUBLE_EQ(task->LearningRate(4), 0.00029815325108927063);
  EXPECT_DOUBLE_EQ(task->LearningRate(31), 1.5e-4);
  const Score score{1, 1, 1};
  const Row row = task->Evaluate(6, score, [&](const Batches&) { return score; }).curve;
  EXPECT_EQ(row.back().first, "learning_rate");
  EXPECT_DOUBLE_EQ(row.back().second, 0.00029265847744427303);
}

TEST(ImageTask, FollowsWsdStepByStep) {
  const auto task =
      Images(100, {{"val_size", 20}, {"batch_size", 8}, {"epochs", 1}}, 1,
             {{Value::Text("schedule", "wsd"), Value::Number("decay_fraction", 0.5)}});
  EXPECT_DOUBLE_EQ(task->LearningRate(6), 3e-4);
  EXPECT_DOUBLE_EQ(task->LearningRate(10), 3e-4 / 5);
}

TEST(ImageTask, CanScoreButNotTrainIfEveryImageIsHeldOut) {
  const auto task = Images(100, {});
  EXPECT_THAT([&] { task->RequireTrainingData(); },
              ThrowsMessage<BadInput>(HasSubstr("val_size is 5000")));
  EXPECT_EQ(task->ProbeBatches().make(0).targets.size(0), 100);
}

TEST(ImageTask, RefusesFlipWhereItWouldChangeNothing) {
  Settings settings = With(ImageTaskSettings(), {});
  settings.Set(Value::Bool("flip", true));
  EXPECT_THAT([&] { MakeImageTask(settings, std::make_shared<data::ImageData>(), 1); },
              ThrowsMessage<BadInput>(HasSubstr("always flipped")));
}

// Each token is its own offset, and two bytes long.
std::unique_ptr<Task> Text(int length, const Sizes& sizes, int seed = 1,
                           const Settings& defaults = {}) {
  data::TokenData tokens;
  std::vector<std::int32_t> ids(length);
  std::iota(ids.begin(), ids.end(), 0);
  tokens.train = tokens.validation = data::TokenIds::Of(ids);
  tokens.largest_id = length - 1;
  tokens.tokenizer.token_bytes.assign(length, 2);
  return MakeTextTask(With(WithDefaults(TextTaskSettings(), defaults), sizes),
                      std::make_shared<data::TokenData>(std::move(tokens)), seed);
}

TEST(TextTask, DrawsWindowsFromEveryOffsetButTheLast) {
  const Batch batch = Text(13, {{"block_size", 8}})->TrainingBatch(1);
  const Numbers starts = ToNumbers(batch.inputs.select(1, 0));
  EXPECT_THAT(std::set(starts.begin(), starts.end()), ElementsAre(0, 1, 2, 3));
  EXPECT_TRUE(batch.inputs.diff().eq(1).all().item<bool>());
  EXPECT_TRUE(batch.targets.equal(batch.inputs.add(1)));
}

TEST(TextTask, WarmsUpAndFallsOnAHalfCosine) {
  const auto task = Text(1000, {});
  EXPECT_DOUBLE_EQ(task->LearningRate(1), 3e-6);
  EXPECT_DOUBLE_EQ(task->LearningRate(99), 2.97e-4);
  EXPECT_DOUBLE_EQ(task->LearningRate(100), 3e-4);
  EXPECT_DOUBLE_EQ(task->LearningRate(500), 0.00029891389973215736);
  EXPECT_DOUBLE_EQ(task->LearningRate(10'000), 3e-5);
}

TEST(TextTask, ShuffledShowsEachWindowOnceAndThenGoesOnInANewOrderWithANotice) {
  const auto shuffled = [](std::int64_t steps, int seed) {
    return Text(30 * 8 + 1, {{"block_size", 8}, {"batch_size", 4}, {"max_iters", steps}}, seed,
                {{Value::Text("sampling", "shuffled")}});
  };
  const auto task = shuffled(15, 1);
  Numbers windows;
  for (int step = 1; step <= 15; ++step) {
    const Batch batch = task->TrainingBatch(step);
    EXPECT_TRUE(batch.targets.equal(batch.inputs.add(1)));
    for (const std::int64_t start : ToNumbers(batch.inputs.select(1, 0))) {
      EXPECT_TRUE(start % 8 == 0 || windows.size() >= 30);
      windows.push_back(start / 8);
    }
  }
  const Numbers first(windows.begin(), windows.begin() + 30),
      second(windows.begin() + 30, windows.end());
  EXPECT_EQ(std::set(first.begin(), first.end()).size(), 30);
  EXPECT_EQ(std::set(second.begin(), second.end()).size(), 30);
  EXPECT_NE(first, second);
  EXPECT_TRUE(task->TrainingBatch(8).inputs.equal(shuffled(8, 1)->TrainingBatch(8).inputs));
  EXPECT_FALSE(task->TrainingBatch(1).inputs.equal(shuffled(15, 2)->TrainingBatch(1).inputs));
  EXPECT_THAT(
      task->Notices(),
      ElementsAre(HasSubstr("lasts 7 steps and max_iters is 15, so a run sees it 2 times")));
  EXPECT_THAT(shuffled(7, 1)->Notices(), ElementsAre());
}

TEST(TextTask, SaysWhenRandomWindowsOutnumberTheText) {
  const auto notices = [](std::int64_t steps) {
    return Text(30 * 8 + 1, {{"block_size", 8}, {"batch_size", 4}, {"max_iters", steps}})
        ->Notices();
  };
  EXPECT_THAT(notices(7), ElementsAre());
  EXPECT_THAT(notices(15), ElementsAre(HasSubstr("sees it 2 times, on average")));
  EXPECT_THAT(notices(15'000), ElementsAre(HasSubstr("sees it 2000 times")));
}

TEST(EpochOrder, IsAPermutationEvenWhereItIsTooLongToList) {
  constexpr std::int64_t kSamples = (1 << 24) + 3, kPart = 100'000;
  const EpochOrder order(Random(1));
  Numbers first = order.Part(kSamples, 1, 0, kPart);
  EXPECT_EQ(order.Part(kSamples, 1, 7, 2), Numbers(first.begin() + 7, first.begin() + 9));
  EXPECT_NE(order.Part(kSamples, 2, 0, 9), order.Part(kSamples, 1, 0, 9));
  std::array<int, 10> by_tenth{};
  for (const std::int64_t sample : first) ++by_tenth.at(sample * 10 / kSamples);
  for (const int count : by_tenth) EXPECT_NEAR(count, kPart / 10.0, 400);
  // As many independent draws would have about 300 repeats.
  std::ranges::sort(first);
  EXPECT_EQ(std::ranges::adjacent_find(first), first.end());
}

TEST(TextTask, KeepsTheBestWeightsOrTheLast) {
  for (const std::string kept : {"best", "last"}) {
    const auto task =
        Text(1000, {{"eval_iters", 1}, {"max_iters", 20}}, 1, {{Value::Text("checkpoint", kept)}});
    const auto merit = [&](std::int64_t step, double loss) {
      return task->Evaluate(step, {}, [=](const Batches&) { return Score{loss, 0, 1}; }).merit;
    };
    EXPECT_EQ(merit(20, /*loss=*/2) > merit(10, /*loss=*/1), kept == "last");
  }
}

TEST(TextTask, GivesNoticeOfARateThatSuitsTheOtherOptimiser) {
  const auto notices = [](const char* optimiser, double rate) {
    return Text(1000, {{"max_iters", 1}, {"batch_size", 1}}, 1,
                {{Value::Text("optimizer", optimiser), Value::Number("lr", rate)}})
        ->Notices();
  };
  EXPECT_THAT(notices("muon", 3e-3), ElementsAre(HasSubstr("suits AdamW")));
  EXPECT_THAT(notices("adamw", kUsualMuonRate), ElementsAre(HasSubstr("suits Muon")));
  EXPECT_THAT(notices("muon", kUsualMuonRate), ElementsAre());
  EXPECT_THAT(notices("adamw", 3e-3), ElementsAre());
}

TEST(TextTask, FinallyScoresEveryWholeWindowOnce) {
  Numbers starts;
  const Row row =
      Text(40, {{"block_size", 8}, {"batch_size", 3}})->FinalScores([&](const Batches& batches) {
        for (std::int64_t i = 0; batches.count == 2 && i < 2; ++i) {
          std::ranges::copy(ToNumbers(batches.make(i).inputs.select(1, 0)),
                            std::back_inserter(starts));
        }
        return Score{32 * std::log(8), 0, 32};
      });
  EXPECT_THAT(starts, ElementsAre(0, 8, 16, 24));
  EXPECT_EQ(row.back().first, "final_val_bits_per_byte");
  EXPECT_DOUBLE_EQ(row.back().second, 1.5);
}

TEST(TextTask, RefusesATextTooShortForOneWindow) {
  EXPECT_THAT([] { Text(129, {}); }, ThrowsMessage<BadInput>(HasSubstr("129 tokens")));
  EXPECT_EQ(Text(130, {})->TrainingBatch(1).inputs.size(1), 128);
}

TEST(Tasks, GiveBatchesThatDependOnTheSeedAndStepAlone) {
  const auto images = [](int seed) { return Images(100, {{"val_size", 10}}, seed); };
  const auto text = [](int seed) { return Text(1000, {}, seed); };
  for (const auto& make : std::array<std::function<std::unique_ptr<Task>(int)>, 2>{images, text}) {
    const auto task = make(1);
    const Tensor first = task->TrainingBatch(1).inputs;
    EXPECT_TRUE(task->TrainingBatch(2).inputs.equal(make(1)->TrainingBatch(2).inputs));
    EXPECT_FALSE(first.equal(task->TrainingBatch(2).inputs));
    EXPECT_FALSE(first.equal(make(2)->TrainingBatch(1).inputs));
  }
}

}  // namespace
}  // namespace uelu::experiments
