#include <ATen/ops/arange.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/stack.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>
#include <utility>

#include "plugins/experiments/tasks/tasks.hpp"
#include "sdk/train/optim/schedule.hpp"

namespace uelu::experiments {
namespace {

using namespace train;
using Ids = std::vector<std::int32_t>;

class TextTask final : public Task {
 public:
  TextTask(const Settings& settings, std::shared_ptr<const data::TokenData> tokens,
           std::int64_t seed)
      : settings_(settings),
        tokens_(std::move(tokens)),
        random_(seed),
        batch_size_(settings.Integer("batch_size")),
        block_(settings.Integer("block_size")),
        steps_(settings.Integer("max_iters")) {
    if (settings.Number("min_lr") > settings.Number("lr")) {
      throw BadInput(absl::StrCat("min_lr is ", settings.Number("min_lr"), " and lr is ",
                                  settings.Number("lr"),
                                  ", so the learning rate would rise to the end; lower min_lr"));
    }
    RequireWindow(tokens_->train, "training");
    RequireWindow(tokens_->validation, "validation");
    if (HasTestSplit()) RequireWindow(tokens_->test, "test");
  }

  const Dataset& dataset() const override { return tokens_->dataset; }
  Recipe recipe() const override {
    return {.batch_size = batch_size_,
            .weight_decay = settings_.Number("weight_decay"),
            .max_gradient_norm = settings_.Number("grad_clip")};
  }
  std::int64_t steps() const override { return steps_; }

  bool MoveDataToDevice(const Backend& backend) override {
    device_ids_ = backend.CopyToDeviceIfRoom(at::from_blob(
        const_cast<std::int32_t*>(tokens_->train.data()), {std::ssize(tokens_->train)}, at::kInt));
    if (!device_ids_.defined()) return false;
    const Tensor window = at::arange(block_, at::kLong).view({1, block_});
    window_offsets_ = at::stack({window, window.add(1)}).to(device_ids_.device());
    return true;
  }

  Batch TrainingBatch(std::int64_t step) const override {
    const Random random = random_["order"][step];
    if (!device_ids_.defined()) return RandomWindows(tokens_->train, random);
    const Tensor starts = at::empty({batch_size_, 1}, at::kLong);
    for (std::int64_t i = 0; i < batch_size_; ++i)
      starts.data_ptr<std::int64_t>()[i] = RandomStart(tokens_->train, random[i]);
    const Tensor both =
        device_ids_.take(window_offsets_.add(Upload(starts, device_ids_.device()))).to(at::kLong);
    return {both[0], both[1]};
  }

  double LearningRate(std::int64_t step) const override {
    return CosineSchedule{.peak = settings_.Number("lr"),
                          .last = FinalRate(),
                          .warmup = settings_.Integer("warmup_iters"),
                          .steps = steps_}
        .RateAt(step);
  }

  Tick TickOf(std::int64_t step) const override { return {step, steps_}; }
  bool EvaluatesAfter(std::int64_t step) const override {
    return step == 1 || step == steps_ || step % settings_.Integer("eval_interval") == 0;
  }
  bool SecondsAccumulate() const override { return true; }

  Evaluation Evaluate(std::int64_t step, const Score& /*trained*/,
                      const Scorer& score) const override {
    const double training_loss = score(TrainingSample()).MeanLoss();
    const Batches sample = ValidationSample("eval_iters");
    const Score validation = score(sample);
    return {{{"iteration", step},
             {"train_loss", training_loss},
             {"val_loss", validation.MeanLoss()},
             {"val_perplexity", std::exp(validation.MeanLoss())},
             {"learning_rate", LearningRate(step)},
             {"val_bits_per_byte", BitsPerByte(validation, sample)}},
            -validation.MeanLoss(),
            {{"best_val_loss", validation.MeanLoss()}, {"best_iteration", step}}};
  }

  Row FinalScores(const Scorer& score) const override {
    Row row = {{"final_train_loss", score(TrainingSample()).MeanLoss()}};
    const auto add = [&](const std::string& prefix, const Ids& ids) {
      const Batches windows = EveryWindow(ids);
      const Score scored = score(windows);
      row.insert(row.end(), {{prefix + "_loss", scored.MeanLoss()},
                             {prefix + "_perplexity", std::exp(scored.MeanLoss())},
                             {prefix + "_bits_per_byte", BitsPerByte(scored, windows)}});
    };
    add("final_val", tokens_->validation);
    if (HasTestSplit()) add("test", tokens_->test);
    return row;
  }

  Batches HistogramBatches() const override { return ValidationSample("region_batches"); }

 private:
  double FinalRate() const {
    const Value* share = settings_.Find("min_lr_fraction");
    const double given = settings_.Number("min_lr");
    return given == 0 && share != nullptr ? share->number * settings_.Number("lr") : given;
  }

  bool HasTestSplit() const { return (tokens_->dataset.flags & UELU_DATASET_HAS_TEST_SPLIT) != 0; }

  void RequireWindow(const Ids& ids, std::string_view split) const {
    if (std::ssize(ids) >= block_ + 2) return;
    throw BadInput(absl::StrCat("the ", split, " text has ", ids.size(),
                                " tokens, and one window of block_size ", block_, " needs ",
                                block_ + 2, "; give more text, or lower block_size"));
  }

  // `start_of` gives each window's offset. Its targets are the same tokens, one further on.
  Batch Windows(const Ids& ids, std::int64_t count, const auto& start_of) const {
    Batch batch{at::empty({count, block_}, at::kLong), at::empty({count, block_}, at::kLong)};
    for (std::int64_t i = 0; i < count; ++i) {
      const std::int32_t* window = &ids[start_of(i)];
      std::copy_n(window, block_, batch.inputs.data_ptr<std::int64_t>() + i * block_);
      std::copy_n(window + 1, block_, batch.targets.data_ptr<std::int64_t>() + i * block_);
    }
    return batch;
  }

  std::int64_t RandomStart(const Ids& ids, Random random) const {
    return random.Below(std::ssize(ids) - block_ - 1);
  }

  Batch RandomWindows(const Ids& ids, Random random) const {
    return Windows(ids, batch_size_, [&](std::int64_t i) { return RandomStart(ids, random[i]); });
  }

  Batches Sample(const Ids& ids, std::string_view stream, std::string_view count_setting) const {
    return {settings_.Integer(count_setting),
            [this, &ids, random = random_[stream]](std::int64_t index) {
              return RandomWindows(ids, random[index]);
            }};
  }
  Batches TrainingSample() const { return Sample(tokens_->train, "training sample", "eval_iters"); }
  Batches ValidationSample(std::string_view count_setting) const {
    return Sample(tokens_->validation, "validation sample", count_setting);
  }

  // The whole text, cut into windows that do not overlap.
  Batches EveryWindow(const Ids& ids) const {
    const std::int64_t windows = (std::ssize(ids) - 1) / block_;
    return {(windows + batch_size_ - 1) / batch_size_, [this, &ids, windows](std::int64_t index) {
              const std::int64_t first = index * batch_size_;
              return Windows(ids, std::min(batch_size_, windows - first),
                             [&](std::int64_t i) { return (first + i) * block_; });
            }};
  }

  double BitsPerByte(const Score& score, const Batches& scored) const {
    double bytes = 0;
    for (std::int64_t i = 0; i < scored.count; ++i) {
      const Tensor targets = scored.make(i).targets;
      for (const std::int64_t id :
           std::span(targets.const_data_ptr<std::int64_t>(), targets.numel()))
        bytes += tokens_->token_bytes[id];
    }
    return score.loss / std::numbers::ln2 / bytes;
  }

  Settings settings_;
  std::shared_ptr<const data::TokenData> tokens_;
  Random random_;
  std::int64_t batch_size_;
  std::int64_t block_;
  std::int64_t steps_;
  Tensor device_ids_;      // the training text, if it is on the device
  Tensor window_offsets_;  // of a window's inputs, and of its targets
};

}  // namespace

std::unique_ptr<Task> MakeTextTask(const Settings& settings,
                                   std::shared_ptr<const data::TokenData> tokens,
                                   std::int64_t seed) {
  return std::make_unique<TextTask>(settings, std::move(tokens), seed);
}

}  // namespace uelu::experiments
