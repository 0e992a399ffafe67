// The tasks' settings and metrics. Names and their order are the Python study's; ours come after.
#include <uelu/abi/ext/pretrained.h>

#include <algorithm>
#include <iterator>

#include "plugins/experiments/sizes.hpp"
#include "plugins/experiments/tasks/optimiser_settings.hpp"
#include "plugins/experiments/tasks/tasks.hpp"

namespace uelu::experiments {
namespace {

constexpr std::uint32_t kLoss = UELU_METRIC_LOWER_IS_BETTER;
constexpr std::uint32_t kTestLoss = kLoss | UELU_METRIC_NEEDS_TEST_SPLIT;
constexpr std::uint32_t kAccuracy = UELU_METRIC_HIGHER_IS_BETTER | UELU_METRIC_PERCENT;
constexpr std::uint32_t kPrimary = UELU_METRIC_PRIMARY;
constexpr std::uint32_t kAveraged = UELU_METRIC_AGGREGATED;
constexpr std::uint32_t kTabulated = UELU_METRIC_TABULATED | kAveraged;
constexpr std::uint32_t kOfSwap = UELU_METRIC_NEEDS_PRETRAINED | kTabulated;

const Metric kLearningRate = {"learning_rate", "Learning rate"};
const Metric kGamma = {"dynamic_gamma", "Scheduled γ"};
const Metric kBeta = {"trainable_beta", "Learned β", kAveraged, 3};
const Metric kTotalSeconds = {"total_seconds", "Seconds", 0, 1};
const Metric kClosed = {"closed_fraction", "Closed", kAveraged | UELU_METRIC_PERCENT, 2};
const Metric kTransition = {"transition_fraction", "Transition", kAveraged | UELU_METRIC_PERCENT,
                            2};
const Metric kOpen = {"open_fraction", "Open", kAveraged | UELU_METRIC_PERCENT, 2};

Setting Count(const std::string& name, std::int64_t value, const std::string& help) {
  return Setting::Integer(name, value, help).AtLeast(0).AtMost(1e12);
}

Setting Amount(const std::string& name, double value, const std::string& help) {
  return Setting::Number(name, value, help).AtLeast(0).AtMost(1e30);
}

std::vector<Setting> AndOptimiserSettings(std::vector<Setting> settings) {
  std::ranges::copy(OptimiserSettings(), std::back_inserter(settings));
  return settings;
}

}  // namespace

std::vector<Setting> ImageTaskSettings() {
  return AndOptimiserSettings({
      Size("epochs", 20, "Passes over the training images"),
      Size("batch_size", 128, "Images in a step"),
      Amount("lr", 3e-4, "Learning rate at the start; with Muon, Muon's").Above(0),
      Amount("weight_decay", 0.05, "On every weight"),
      Rate("label_smoothing", 0.1, "In the training, validation and test loss")
          .ChangesDataOrMetric(),
      Count("val_size", 5000,
            "Training images held out for validation; of a folder, at most a fifth")
          .AtLeast(1)
          .ChangesDataOrMetric(),
      Count("split_seed", 123, "Seed that chooses the validation images").ChangesDataOrMetric(),
      Count("train_size", 0, "Most training images to use; 0 for all").ChangesDataOrMetric(),
      Count("test_size", 0, "Most test images to use; 0 for all").ChangesDataOrMetric(),
      Size("region_batches", 20, "Validation batches on which preactivations are counted"),
      Setting::Bool("flip", false, "Mirror your own training images at random, as CIFAR-100's are"),
  });
}

Schema ImageTaskSchema() {
  return {"epoch",
          "Epoch",
          "epoch_metrics.csv",
          {{"train_loss", "Training loss", kLoss},
           {"train_accuracy", "Training accuracy", kAccuracy, 2},
           {"val_loss", "Validation loss", kLoss},
           {"val_accuracy", "Validation accuracy", kAccuracy | kPrimary, 2, "validation_accuracy"},
           kLearningRate,
           kGamma,
           kBeta,
           {"seconds", "Seconds", 0, 1}},
          {{"best_val_accuracy", "Val. accuracy", kAccuracy | kTabulated, 2},
           {"best_epoch", "Best epoch", 0, 0},
           {"test_loss", "Test loss", kLoss | kTabulated},
           {"test_accuracy", "Test accuracy", kAccuracy | kTabulated | kPrimary, 2},
           kTotalSeconds,
           kClosed,
           kTransition,
           kOpen,
           kBeta}};
}

std::vector<Setting> TextTaskSettings() {
  return AndOptimiserSettings({
      Count("max_iters", 10000, "Training steps").AtLeast(1),
      Size("batch_size", 64, "Windows in a step"),
      Size("block_size", 128, "Tokens in a window").ChangesDataOrMetric(),
      Amount("lr", 3e-4, "Learning rate after the warm-up; with Muon, Muon's").Above(0),
      Amount("min_lr", 3e-5, "Learning rate of the last step").Follows("lr"),
      Count("warmup_iters", 100, "Steps over which the learning rate rises"),
      Amount("weight_decay", 0.1, "On every weight"),
      Amount("grad_clip", 1, "Most that the norm of all gradients may be; 0 for no limit"),
      Count("eval_interval", 500, "Steps between evaluations").AtLeast(1),
      Size("eval_iters", 50, "Batches of each split in an evaluation").ChangesDataOrMetric(),
      Size("region_batches", 20, "Validation batches on which preactivations are counted"),
      Setting::Text("sampling", "random",
                    "Windows at random offsets; or each once, in a shuffled order")
          .OneOf({"random", "shuffled"}),
      Setting::Text(
          "checkpoint", "best",
          "The weights to keep and score: those with the best validation loss, or the last")
          .OneOf({"best", "last"}),
  });
}

std::vector<Setting> LlamaTaskSettings() {
  std::vector<Setting> settings = TextTaskSettings();
  for (const Setting& changed :
       {Amount("weight_decay", 0.1, "On all but the norms and the activation's parameters"),
        Amount("min_lr", 0, "Learning rate of the last step; 0 to use min_lr_fraction")
            .Follows("lr")}) {
    *std::ranges::find(settings, changed.name(), &Setting::name) = changed;
  }
  settings.push_back(Amount("min_lr_fraction", 0, "The last step's share of lr").AtMost(1));
  return WithDefaults(settings,
                      {{Value::Text("optimizer", "muon"), Value::Number("lr", kUsualMuonRate),
                        Value::Number("adamw_lr", 0.01), Value::Number("beta2", 0.95),
                        Value::Text("schedule", "wsd"), Value::Text("sampling", "shuffled")}});
}

Schema TextTaskSchema() {
  return {"iteration",
          "Iteration",
          "eval_metrics.csv",
          {{"train_loss", "Training loss", kLoss},
           {"val_loss", "Validation loss", kLoss | kPrimary},
           {"val_perplexity", "Validation perplexity", kLoss, 3, "perplexity"},
           kLearningRate,
           kGamma,
           kBeta,
           {"seconds", "Seconds", UELU_METRIC_CUMULATIVE, 1},
           {"val_bits_per_byte", "Validation bits per byte", kLoss}},
          {{"best_val_loss", "Best val. loss", kLoss | kAveraged},
           {"best_iteration", "Best iteration", 0, 0},
           {"final_train_loss", "Training loss", kLoss},
           {"swap_test_loss", "Test loss at the swap", kTestLoss | kOfSwap},
           {"test_loss", "Test loss", kTestLoss | kTabulated | kPrimary},
           {"test_perplexity", "Test perplexity", kTestLoss | kTabulated, 3},
           {"test_bits_per_byte", "Test bits per byte", kTestLoss | kAveraged},
           {"swap_val_loss", "Val. loss at the swap", kLoss | kOfSwap},
           {"final_val_loss", "Val. loss", kLoss | kTabulated | kPrimary},
           {"final_val_perplexity", "Perplexity", kLoss | kTabulated, 3},
           kTotalSeconds,
           kClosed,
           kTransition,
           kOpen,
           kBeta,
           {"final_val_bits_per_byte", "Bits per byte", kLoss | kAveraged}}};
}

}  // namespace uelu::experiments
