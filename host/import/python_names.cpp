#include "host/import/python_names.hpp"

namespace uelu::host {
namespace {

constexpr std::uint32_t kLoss = UELU_METRIC_LOWER_IS_BETTER;
constexpr std::uint32_t kAccuracy = UELU_METRIC_HIGHER_IS_BETTER | UELU_METRIC_PERCENT;
constexpr std::uint32_t kPrimary = UELU_METRIC_PRIMARY;
constexpr std::uint32_t kAggregated = UELU_METRIC_AGGREGATED;
constexpr std::uint32_t kTabulated = UELU_METRIC_TABULATED | kAggregated;

Schema WithSharedColumns(Schema schema, std::uint32_t seconds_flags) {
  schema.curve_metrics.insert(schema.curve_metrics.end(), {{"learning_rate", "Learning rate"},
                                                           {"dynamic_gamma", "γ"},
                                                           {"trainable_beta", "Learned β"},
                                                           {"seconds", "Seconds", seconds_flags}});
  constexpr std::uint32_t kShare = kAggregated | UELU_METRIC_PERCENT;
  schema.final_metrics.insert(schema.final_metrics.end(),
                              {{"total_seconds", "Seconds"},
                               {"closed_fraction", "Closed", kShare, 2},
                               {"transition_fraction", "Transition", kShare, 2},
                               {"open_fraction", "Open", kShare, 2},
                               {"trainable_beta", "Learned β", kAggregated, 3}});
  return schema;
}

Schema Images() {
  return WithSharedColumns(
      {.step_name = "epoch",
       .step_label = "Epoch",
       .curve_file = "epoch_metrics.csv",
       .curve_metrics = {{"train_loss", "Training loss", kLoss},
                         {"train_accuracy", "Training accuracy", kAccuracy, 2},
                         {"val_loss", "Validation loss", kLoss},
                         {"val_accuracy", "Validation accuracy", kAccuracy | kPrimary, 2,
                          "validation_accuracy"}},
       .final_metrics = {{"best_val_accuracy", "Val. accuracy", kAccuracy | kTabulated, 2},
                         {"best_epoch", "Best epoch", 0, 0},
                         {"test_loss", "Test loss", kLoss | kTabulated, 4},
                         {"test_accuracy", "Test accuracy", kAccuracy | kTabulated | kPrimary, 2}}},
      0);
}

Schema Language() {
  return WithSharedColumns(
      {.step_name = "iteration",
       .step_label = "Iteration",
       .curve_file = "eval_metrics.csv",
       .curve_metrics = {{"train_loss", "Training loss", kLoss},
                         {"val_loss", "Validation loss", kLoss | kPrimary},
                         {"val_perplexity", "Validation perplexity", kLoss, 3, "perplexity"}},
       .final_metrics = {{"best_val_loss", "Best val. loss", kLoss | kAggregated},
                         {"best_iteration", "Best iteration", 0, 0},
                         {"final_train_loss", "Training loss", kLoss},
                         {"final_val_loss", "Val. loss", kLoss | kTabulated | kPrimary, 4},
                         {"final_val_perplexity", "Perplexity", kLoss | kTabulated, 3}}},
      UELU_METRIC_CUMULATIVE);
}

}  // namespace

std::span<const PythonExperiment> PythonExperiments() {
  static const std::vector<PythonExperiment> experiments = {
      {"mixer", "MLP-Mixer on CIFAR-100"},
      {"vit_cifar100", "ViT on CIFAR-100", {"vit"}},
      {"tiny_gpt_text", "Character GPT on Tiny Shakespeare", {"gpt", "shakespeare"}},
      {"tiny_gpt_TinyStories", "Token GPT on TinyStories", {"tinystories"}},
      {"tiny_gpt_WikiText-2", "Token GPT on WikiText-2", {"wikitext2", "wikitext-2"}}};
  return experiments;
}

std::span<const PythonActivation> PythonActivations() {
  static constexpr PythonActivation kActivations[] = {
      {"relu", "ReLU", "relu"},           {"silu", "SiLU", "silu"},
      {"gelu", "GELU", "gelu"},           {"dgelu", "DGELU", "dgelu"},
      {"uelu3", "Hard swish", "uelu", 3}, {"uelu2", "UELU (β = 2)", "uelu", 2},
      {"uelu", "UELU", "uelu"},           {"tuelu", "TUELU", "tuelu"}};
  return kActivations;
}

std::span<const Schema> PythonSchemas() {
  static const std::vector<Schema> schemas = {Images(), Language()};
  return schemas;
}

}  // namespace uelu::host
