#include <ATen/ops/arange.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/tensor.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <span>
#include <stdexcept>
#include <utility>

#include "plugins/experiments/tasks/epoch_order.hpp"
#include "plugins/experiments/tasks/optimiser_settings.hpp"
#include "plugins/experiments/tasks/tasks.hpp"

namespace uelu::experiments {
namespace {

using namespace train;
using Ids = data::TokenIds;

// A longer text stays in its files, and its batches are sent to a device ahead of their steps.
constexpr std::int64_t kMostIdsOnDevice = 1 << 25;

constexpr std::int64_t kManyHeldOutIds = 4'000'000;

std::string FormatPasses(double passes) {
  return passes < 100 ? absl::StrFormat("%.3g", std::max(passes, 1.01))
                      : absl::StrFormat("%.0f", passes);
}

class TextTask final : public Task {
 public:
  TextTask(const Settings& settings, std::shared_ptr<const data::TokenData> tokens,
           std::int64_t seed)
      : settings_(settings),
        tokens_(std::move(tokens)),
        random_(seed),
        order_(random_["window order"]),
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
  std::vector<std::string> Notices() const override {
    std::vector<std::string> notices = RateNotices(settings_);
    const std::int64_t windows = WindowsIn(tokens_->train);
    const double drawn = static_cast<double>(steps_) * static_cast<double>(batch_size_);
    if (drawn > static_cast<double>(windows)) {
      notices.push_back(absl::StrFormat(
          "the training text lasts %d steps and max_iters is %d, so a run sees it %s times, %s",
          windows / batch_size_, steps_, FormatPasses(drawn / static_cast<double>(windows)),
          IsShuffled() ? "each time in a new order" : "on average"));
    }
    const std::int64_t held_out = tokens_->validation.size() + tokens_->test.size();
    if (held_out > kManyHeldOutIds &&
        static_cast<double>(held_out) > drawn * static_cast<double>(block_)) {
      notices.push_back(absl::StrFormat(
          "each run scores %d held-out tokens, which is more than it trains on; to save time, %s",
          held_out,
          tokens_->are_given() ? "lower max_held_out_tokens"
                               : "raise train_fraction, and lower any test_fraction"));
    }
    return notices;
  }
  Recipe recipe() const override {
    return {.batch_size = batch_size_,
            .weight_decay = settings_.Number("weight_decay"),
            .max_gradient_norm = settings_.Number("grad_clip"),
            .make_optimisers = OptimisersOf(settings_)};
  }
  std::int64_t steps() const override { return steps_; }

  bool MoveDataToDevice(const Backend& backend) override {
    if (backend.device().is_cpu() || tokens_->train.size() > kMostIdsOnDevice) return false;
    std::vector<std::int32_t> ids = tokens_->train.ToVector();
    device_ids_ =
        backend.CopyToDeviceIfRoom(at::from_blob(ids.data(), {std::ssize(ids)}, at::kInt));
    if (!device_ids_.defined()) return false;
    const Tensor window = at::arange(block_, at::kLong).view({1, block_});
    window_offsets_ = at::stack({window, window.add(1)}).to(device_ids_.device());
    return true;
  }

  Batch TrainingBatch(std::int64_t step) const override {
    const std::vector<std::int64_t> starts =
        IsShuffled() ? ShuffledStarts(step) : RandomStarts(tokens_->train, random_["order"][step]);
    if (!device_ids_.defined()) return Windows(tokens_->train, starts);
    const Tensor column = Upload(at::tensor(starts).view({-1, 1}), device_ids_.device());
    const Tensor both = device_ids_.take(window_offsets_.add(column)).to(at::kLong);
    return {both[0], both[1]};
  }

  double LearningRate(std::int64_t step) const override {
    return ScheduledRate(settings_, step, steps_, settings_.Integer("warmup_iters"), FinalRate());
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
    Row curve = {{"iteration", step},
                 {"train_loss", training_loss},
                 {"val_loss", validation.MeanLoss()},
                 {"val_perplexity", std::exp(validation.MeanLoss())},
                 {"learning_rate", LearningRate(step)}};
    AddBitsPerByte("val", validation, sample, curve);
    return {curve,
            settings_.Text("checkpoint") == "last" ? MeritOfLast(step) : -validation.MeanLoss(),
            {{"best_val_loss", validation.MeanLoss()}, {"best_iteration", step}}};
  }

  Row FinalScores(const Scorer& score) const override {
    Row row = {{"final_train_loss", score(TrainingSample()).MeanLoss()}};
    const auto add = [&](const std::string& prefix, const Ids& ids) {
      const Batches windows = EveryWindow(ids);
      const Score scored = score(windows);
      row.insert(row.end(), {{prefix + "_loss", scored.MeanLoss()},
                             {prefix + "_perplexity", std::exp(scored.MeanLoss())}});
      AddBitsPerByte(prefix, scored, windows, row);
    };
    add("final_val", tokens_->validation);
    if (HasTestSplit()) add("test", tokens_->test);
    return row;
  }

  Batches ProbeBatches() const override { return ValidationSample("region_batches"); }

  Batches FittingBatches() const override {
    constexpr std::int64_t kMoreThanAFitTakes = 1024;
    return Sample(tokens_->train, "fitting sample", kMoreThanAFitTakes);
  }

  Row SwapScores(const Scorer& score) const override {
    Row row = {{"swap_val_loss", score(EveryWindow(tokens_->validation)).MeanLoss()}};
    if (HasTestSplit())
      row.emplace_back("swap_test_loss", score(EveryWindow(tokens_->test)).MeanLoss());
    return row;
  }

 private:
  // For checkpoint = "last". Every earlier step has a merit of -infinity, so the loop never copies
  // its weights.
  double MeritOfLast(std::int64_t step) const {
    return step == steps_ ? static_cast<double>(step) : -std::numeric_limits<double>::infinity();
  }

  double FinalRate() const {
    const Value* share = settings_.Find("min_lr_fraction");
    const double given = settings_.Number("min_lr");
    return given == 0 && share != nullptr ? share->number * settings_.Number("lr") : given;
  }

  bool IsShuffled() const { return settings_.Text("sampling") == "shuffled"; }
  bool HasTestSplit() const { return (tokens_->dataset.flags & UELU_DATASET_HAS_TEST_SPLIT) != 0; }

  void RequireWindow(const Ids& ids, std::string_view split) const {
    if (ids.size() >= block_ + 2) return;
    throw BadInput(absl::StrCat("the ", split, " text has ", ids.size(),
                                " tokens, and one window of block_size ", block_, " needs ",
                                block_ + 2, "; give more text, or lower block_size"));
  }

  // How many whole windows the text has, if they do not overlap.
  std::int64_t WindowsIn(const Ids& ids) const { return (ids.size() - 1) / block_; }

  // The windows at those offsets. A window's targets are the same tokens, one further on.
  Batch Windows(const Ids& ids, const std::vector<std::int64_t>& starts) const {
    const auto count = std::ssize(starts);
    Batch batch{at::empty({count, block_}, at::kLong), at::empty({count, block_}, at::kLong)};
    std::vector<std::int64_t> window(block_ + 1);
    for (std::int64_t i = 0; i < count; ++i) {
      ids.CopyTo(starts[i], window);
      // A memory-mapped file can change during the run, and the kernels do not check the ids.
      if (std::ranges::max(window) > tokens_->largest_id)
        throw std::runtime_error(ids.PlaceOf(starts[i]) +
                                 ": the file has changed since the run began");
      std::copy_n(window.begin(), block_, batch.inputs.data_ptr<std::int64_t>() + i * block_);
      std::copy_n(window.begin() + 1, block_, batch.targets.data_ptr<std::int64_t>() + i * block_);
    }
    return batch;
  }

  std::vector<std::int64_t> RandomStarts(const Ids& ids, Random random) const {
    std::vector<std::int64_t> starts(batch_size_);
    for (std::int64_t i = 0; i < batch_size_; ++i)
      starts[i] = random[i].Below(ids.size() - block_ - 1);
    return starts;
  }

  // An epoch has each window of the training text once, and a batch may reach into the next epoch.
  // Every epoch after the first shifts the windows, so that a token gets another context.
  std::vector<std::int64_t> ShuffledStarts(std::int64_t step) const {
    const std::int64_t windows = WindowsIn(tokens_->train);
    const std::int64_t last_start = tokens_->train.size() - block_ - 1;
    std::vector<std::int64_t> starts;
    while (std::ssize(starts) < batch_size_) {
      const std::int64_t seen = (step - 1) * batch_size_ + std::ssize(starts);
      const std::int64_t epoch = seen / windows + 1;
      const std::int64_t first = seen % windows;
      const std::int64_t count = std::min(batch_size_ - std::ssize(starts), windows - first);
      const std::int64_t shift = epoch == 1 ? 0 : random_["window shift"][epoch].Below(block_);
      for (const std::int64_t window : order_.Part(windows, epoch, first, count))
        starts.push_back(std::min(window * block_ + shift, last_start));
    }
    return starts;
  }

  Batches Sample(const Ids& ids, std::string_view stream, std::int64_t count) const {
    return {count, [this, &ids, random = random_[stream]](std::int64_t index) {
              return Windows(ids, RandomStarts(ids, random[index]));
            }};
  }
  Batches TrainingSample() const {
    return Sample(tokens_->train, "training sample", settings_.Integer("eval_iters"));
  }
  Batches ValidationSample(std::string_view count_setting) const {
    return Sample(tokens_->validation, "validation sample", settings_.Integer(count_setting));
  }

  // The whole text, cut into windows that do not overlap.
  Batches EveryWindow(const Ids& ids) const {
    const std::int64_t windows = WindowsIn(ids);
    return {(windows + batch_size_ - 1) / batch_size_, [this, &ids, windows](std::int64_t index) {
              const std::int64_t first = index * batch_size_;
              std::vector<std::int64_t> starts(std::min(batch_size_, windows - first));
              for (std::int64_t i = 0; i < std::ssize(starts); ++i)
                starts[i] = (first + i) * block_;
              return Windows(ids, starts);
            }};
  }

  // Token files that came with no tokenizer have no bytes to count.
  void AddBitsPerByte(const std::string& prefix, const Score& score, const Batches& scored,
                      Row& row) const {
    const std::vector<std::int32_t>& token_bytes = tokens_->tokenizer.token_bytes;
    if (token_bytes.empty()) return;
    double bytes = 0;
    for (std::int64_t i = 0; i < scored.count; ++i) {
      const Tensor targets = scored.make(i).targets;
      for (const std::int64_t id :
           std::span(targets.const_data_ptr<std::int64_t>(), targets.numel()))
        bytes += token_bytes[id];
    }
    row.emplace_back(prefix + "_bits_per_byte", score.loss / std::numbers::ln2 / bytes);
  }

  Settings settings_;
  std::shared_ptr<const data::TokenData> tokens_;
  Random random_;
  EpochOrder order_;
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
