#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/randperm.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <optional>
#include <span>
#include <utility>

#include "plugins/experiments/tasks/tasks.hpp"

namespace uelu::experiments {
namespace {

using namespace train;
using data::kImageBytes;
using data::kImageSide;
using Indices = std::vector<std::int64_t>;

constexpr std::array kMean = {0.5071F, 0.4867F, 0.4408F};
constexpr std::array kDeviation = {0.2675F, 0.2565F, 0.2761F};
constexpr std::int64_t kPadding = 4;

// A window on the image, which is black outside its edges.
struct Crop {
  std::int64_t down = 0;
  std::int64_t right = 0;
  bool flipped = false;

  static Crop Draw(Random random) {
    return {random[0].Below(2 * kPadding + 1) - kPadding,
            random[1].Below(2 * kPadding + 1) - kPadding, random[2].Below(2) == 1};
  }
};

void Normalise(const std::uint8_t* image, Crop crop, float* out) {
  for (std::size_t channel = 0; channel < 3; ++channel, image += kImageSide * kImageSide) {
    const float scale = 1 / (255 * kDeviation[channel]);
    const float black = -kMean[channel] / kDeviation[channel];
    for (std::int64_t y = crop.down; y < crop.down + kImageSide; ++y, out += kImageSide) {
      std::array<std::uint8_t, kImageSide + 2 * kPadding> padded{};
      if (y >= 0 && y < kImageSide)
        std::copy_n(image + y * kImageSide, kImageSide, &padded[kPadding]);
      for (std::int64_t x = 0; x < kImageSide; ++x) {
        out[x] = static_cast<float>(padded[kPadding + crop.right + x]) * scale + black;
      }
      if (crop.flipped) std::reverse(out, out + kImageSide);
    }
  }
}

Indices AtMost(Indices indices, std::int64_t limit) {
  if (limit > 0 && limit < std::ssize(indices)) indices.resize(limit);
  return indices;
}

class ImageTask final : public Task {
 public:
  ImageTask(const Settings& settings, data::ImageData images, std::int64_t seed)
      : settings_(settings),
        images_(std::move(images)),
        random_(seed),
        batch_size_(settings.Integer("batch_size")),
        epochs_(settings.Integer("epochs")) {
    const auto count = std::ssize(images_.train.labels);
    // The default suits CIFAR-100, and would take most of a small folder.
    const std::int64_t most =
        images_.folder_name.empty() ? count : std::max<std::int64_t>(1, count / 5);
    const std::int64_t held_out = std::min(settings.Integer("val_size"), most);
    // LibTorch's own permutation, so that the split is the Python study's.
    const Tensor order =
        at::randperm(count, at::detail::createCPUGenerator(settings.Integer("split_seed")));
    const auto* first = order.const_data_ptr<std::int64_t>();
    validation_.assign(first, first + held_out);
    training_ = AtMost({first + held_out, first + count}, settings.Integer("train_size"));
    test_.resize(images_.test.labels.size());
    std::iota(test_.begin(), test_.end(), 0);
    test_ = AtMost(test_, settings.Integer("test_size"));
  }

  const Dataset& dataset() const override { return images_.dataset; }
  void RequireTrainingData() const override {
    if (!training_.empty()) return;
    throw BadInput(absl::StrCat("val_size is ", settings_.Integer("val_size"),
                                ", which leaves none of the ", images_.train.labels.size(),
                                " training images to train on; lower it"));
  }
  Recipe recipe() const override {
    return {.batch_size = batch_size_,
            .weight_decay = settings_.Number("weight_decay"),
            .label_smoothing = settings_.Number("label_smoothing")};
  }
  std::int64_t steps() const override { return epochs_ * BatchesIn(training_); }

  Batch TrainingBatch(std::int64_t step) const override {
    // Fisher and Yates's shuffle, redone for each batch as far as that batch, to keep no state.
    const std::int64_t index = (step - 1) % BatchesIn(training_);
    const Random shuffle = random_["order"][TickOf(step).number];
    Indices order = training_;
    const auto count = std::ssize(order);
    for (std::int64_t i = 0; i < std::min(count, (index + 1) * batch_size_); ++i) {
      std::swap(order[i], order[i + shuffle[i].Below(count - i)]);
    }
    return BatchOf(images_.train, order, index, random_["augmentation"][step]);
  }

  double LearningRate(std::int64_t step) const override {
    return RateAfter(TickOf(step).number - 1);
  }
  Tick TickOf(std::int64_t step) const override {
    return {(step - 1) / BatchesIn(training_) + 1, epochs_};
  }
  bool EvaluatesAfter(std::int64_t step) const override { return step % BatchesIn(training_) == 0; }
  bool SecondsAccumulate() const override { return false; }

  Evaluation Evaluate(std::int64_t step, const Score& trained, const Scorer& score) const override {
    const std::int64_t epoch = TickOf(step).number;
    const Score validation = score(InOrder(images_.train, validation_));
    return {{{"epoch", epoch},
             {"train_loss", trained.MeanLoss()},
             {"train_accuracy", trained.Accuracy()},
             {"val_loss", validation.MeanLoss()},
             {"val_accuracy", validation.Accuracy()},
             {"learning_rate", RateAfter(epoch)}},  // the next epoch's, as in the Python study
            validation.Accuracy(),
            {{"best_val_accuracy", validation.Accuracy()}, {"best_epoch", epoch}}};
  }

  Row FinalScores(const Scorer& score) const override {
    const Score test = score(InOrder(images_.test, test_));
    return {{"test_loss", test.MeanLoss()}, {"test_accuracy", test.Accuracy()}};
  }

  Batches HistogramBatches() const override {
    Batches batches = InOrder(images_.train, validation_);
    batches.count = std::min(batches.count, settings_.Integer("region_batches"));
    return batches;
  }

 private:
  std::int64_t BatchesIn(const Indices& indices) const {
    return (std::ssize(indices) + batch_size_ - 1) / batch_size_;
  }

  double RateAfter(std::int64_t epochs) const {
    const double progress = static_cast<double>(epochs) / static_cast<double>(epochs_);
    return settings_.Number("lr") * (1 + std::cos(std::numbers::pi * progress)) / 2;
  }

  Batches InOrder(const data::Images& images, const Indices& indices) const {
    return {BatchesIn(indices), [&, this](std::int64_t index) {
              return BatchOf(images, indices, index, std::nullopt);
            }};
  }

  Batch BatchOf(const data::Images& images, const Indices& indices, std::int64_t index,
                std::optional<Random> augmentation) const {
    const std::int64_t first = index * batch_size_;
    const std::int64_t count = std::min(batch_size_, std::ssize(indices) - first);
    Batch batch{at::empty({count, 3, kImageSide, kImageSide}), at::empty({count}, at::kLong)};
    for (std::int64_t i = 0; i < count; ++i) {
      const std::int64_t image = indices[first + i];
      Normalise(&images.pixels[image * kImageBytes],
                augmentation ? Crop::Draw((*augmentation)[i]) : Crop{},
                batch.inputs.data_ptr<float>() + i * kImageBytes);
      batch.targets.data_ptr<std::int64_t>()[i] = images.labels[image];
    }
    return batch;
  }

  Settings settings_;
  data::ImageData images_;
  Random random_;
  std::int64_t batch_size_;
  std::int64_t epochs_;
  Indices training_;
  Indices validation_;
  Indices test_;
};

}  // namespace

std::unique_ptr<Task> MakeImageTask(const Settings& settings, data::ImageData images,
                                    std::int64_t seed) {
  return std::make_unique<ImageTask>(settings, std::move(images), seed);
}

}  // namespace uelu::experiments
