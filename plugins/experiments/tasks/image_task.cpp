#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/randperm.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "plugins/experiments/tasks/epoch_order.hpp"
#include "plugins/experiments/tasks/image_batches.hpp"
#include "plugins/experiments/tasks/optimiser_settings.hpp"
#include "plugins/experiments/tasks/tasks.hpp"

namespace uelu::experiments {
namespace {

using namespace train;

using Indices = std::vector<std::int64_t>;

Indices AtMost(Indices indices, std::int64_t limit) {
  if (limit > 0 && limit < std::ssize(indices)) indices.resize(limit);
  return indices;
}

class ImageTask final : public Task {
 public:
  ImageTask(const Settings& settings, std::shared_ptr<const data::ImageData> images,
            std::int64_t seed, const std::optional<data::ColourStatistics>& statistics)
      : settings_(settings),
        images_(std::move(images)),
        preprocessing_{images_->side, statistics.value_or(images_->statistics),
                       images_->folder_name.empty() || settings.Bool("flip")},
        random_(seed),
        order_(random_["order"]),
        batch_size_(settings.Integer("batch_size")),
        epochs_(settings.Integer("epochs")) {
    const auto count = std::ssize(images_->train.labels);
    // The default val_size suits CIFAR-100, but would take most of a small folder's images.
    const std::int64_t most =
        images_->folder_name.empty() ? count : std::max<std::int64_t>(1, count / 5);
    const std::int64_t held_out = std::min(settings.Integer("val_size"), most);
    // LibTorch's own permutation, so that the split is the Python study's.
    const Tensor order =
        at::randperm(count, at::detail::createCPUGenerator(settings.Integer("split_seed")));
    const auto* first = order.const_data_ptr<std::int64_t>();
    validation_.assign(first, first + held_out);
    training_ = AtMost({first + held_out, first + count}, settings.Integer("train_size"));
    test_.resize(images_->test.labels.size());
    std::iota(test_.begin(), test_.end(), 0);
    test_ = AtMost(test_, settings.Integer("test_size"));
  }

  const Dataset& dataset() const override { return images_->dataset; }
  void RequireTrainingData() const override {
    if (!training_.empty()) return;
    throw BadInput(absl::StrCat("val_size is ", settings_.Integer("val_size"),
                                ", which leaves none of the ", images_->train.labels.size(),
                                " training images to train on; lower it"));
  }
  std::vector<std::string> Notices() const override { return RateNotices(settings_); }
  Recipe recipe() const override {
    return {.batch_size = batch_size_,
            .weight_decay = settings_.Number("weight_decay"),
            .label_smoothing = settings_.Number("label_smoothing"),
            .make_optimisers = OptimisersOf(settings_)};
  }
  std::int64_t steps() const override { return epochs_ * BatchesIn(training_); }

  bool MoveDataToDevice(const Backend& backend) override {
    on_device_ = ImagesOnDevice::CopyIfRoom(images_->train, preprocessing_, backend);
    return on_device_.has_value();
  }

  Batch TrainingBatch(std::int64_t step) const override {
    return BatchOf(images_->train, ChosenFor(step), random_["augmentation"][step]);
  }

  // The cosine schedule steps once an epoch, as in the Python study.
  double LearningRate(std::int64_t step) const override {
    return settings_.Text("schedule") == "cosine"
               ? ScheduledRate(settings_, TickOf(step).number - 1, epochs_)
               : ScheduledRate(settings_, step - 1, steps());
  }
  Tick TickOf(std::int64_t step) const override {
    return {(step - 1) / BatchesIn(training_) + 1, epochs_};
  }
  bool EvaluatesAfter(std::int64_t step) const override { return step % BatchesIn(training_) == 0; }
  bool SecondsAccumulate() const override { return false; }

  Evaluation Evaluate(std::int64_t step, const Score& trained, const Scorer& score) const override {
    const std::int64_t epoch = TickOf(step).number;
    const Score validation = score(InOrder(images_->train, validation_));
    return {
        {{"epoch", epoch},
         {"train_loss", trained.MeanLoss()},
         {"train_accuracy", trained.Accuracy()},
         {"val_loss", validation.MeanLoss()},
         {"val_accuracy", validation.Accuracy()},
         {"learning_rate", LearningRate(step + 1)}},  // the next epoch's, as in the Python study
        validation.Accuracy(),
        {{"best_val_accuracy", validation.Accuracy()}, {"best_epoch", epoch}}};
  }

  Row FinalScores(const Scorer& score) const override {
    const Score test = score(InOrder(images_->test, test_));
    return {{"test_loss", test.MeanLoss()}, {"test_accuracy", test.Accuracy()}};
  }

  Batches ProbeBatches() const override {
    Batches batches = InOrder(images_->train, validation_);
    batches.count = std::min(batches.count, settings_.Integer("region_batches"));
    return batches;
  }

 private:
  std::int64_t BatchesIn(const Indices& indices) const {
    return (std::ssize(indices) + batch_size_ - 1) / batch_size_;
  }

  Batch BatchOf(const data::Images& images, const Indices& chosen,
                std::optional<Random> augmentation) const {
    return on_device_ && &images == &images_->train
               ? on_device_->Gather(chosen, augmentation)
               : ImageBatch(images, preprocessing_, chosen, augmentation);
  }

  Batches InOrder(const data::Images& images, const Indices& indices) const {
    return {BatchesIn(indices), [&, this](std::int64_t index) {
              return BatchOf(images, PartOf(indices, index), std::nullopt);
            }};
  }

  Indices PartOf(const Indices& indices, std::int64_t batch) const {
    const auto first = indices.begin() + batch * batch_size_;
    return {first, first + std::min(batch_size_, indices.end() - first)};
  }

  // The images of that step's batch.
  Indices ChosenFor(std::int64_t step) const {
    const auto count = std::ssize(training_);
    const std::int64_t first = (step - 1) % BatchesIn(training_) * batch_size_;
    Indices chosen =
        order_.Part(count, TickOf(step).number, first, std::min(batch_size_, count - first));
    for (std::int64_t& image : chosen) image = training_[image];
    return chosen;
  }

  Settings settings_;
  std::shared_ptr<const data::ImageData> images_;
  Preprocessing preprocessing_;
  Random random_;
  EpochOrder order_;
  std::int64_t batch_size_;
  std::int64_t epochs_;
  Indices training_;
  Indices validation_;
  Indices test_;
  std::optional<ImagesOnDevice> on_device_;
};

}  // namespace

std::unique_ptr<Task> MakeImageTask(const Settings& settings,
                                    std::shared_ptr<const data::ImageData> images,
                                    std::int64_t seed,
                                    const std::optional<data::ColourStatistics>& statistics) {
  if (images->folder_name.empty() && settings.Bool("flip"))
    throw BadInput(
        "flip is for dataset = \"folder\"; other images are always flipped at random, so remove "
        "it");
  return std::make_unique<ImageTask>(settings, std::move(images), seed, statistics);
}

}  // namespace uelu::experiments
