// The experiments whose models are made of our own layers.
#include "plugins/experiments/models/models.hpp"
#include "plugins/experiments/pairing.hpp"
#include "plugins/experiments/tasks/tasks.hpp"

namespace uelu::experiments {
namespace {

constexpr std::uint64_t kTransformerRoles = UELU_TAKES_NORM | UELU_TAKES_ATTENTION_GATE;

auto OfLayers(train::ModelMaker (*model_of)(const Settings&, std::int64_t)) {
  return [model_of](const Request& request, std::int64_t outputs, train::Components& components) {
    components.make_model = model_of(request.settings, outputs);
  };
}

// Makes `prepare` replace gated_width = "auto" with "aligned". The host passes "auto" only for a
// new study, so an existing study keeps its widths.
Experiment SettlingGatedWidth(Experiment experiment) {
  experiment.prepare = [prepare = experiment.prepare](const Request& request, const Host& host) {
    if (request.settings.Text("gated_width") == "auto")
      host.ReplaceSetting(Value::Text("gated_width", "aligned"));
    return prepare(request, host);
  };
  return experiment;
}

UELU_EXPERIMENT(
    mixer, SettlingGatedWidth(WithImages({"MLP-Mixer", "An MLP-Mixer that classifies images",
                                          MixerSettings(), OfLayers(MixerOf), UELU_TAKES_NORM})))
UELU_EXPERIMENT(vit,
                SettlingGatedWidth(WithImages({"ViT", "A vision transformer that classifies images",
                                               VitSettings(), OfLayers(VitOf), kTransformerRoles})))
UELU_EXPERIMENT(gpt, SettlingGatedWidth(WithText(
                         {"GPT", "A GPT that predicts the next character or token of a text",
                          GptSettings(), OfLayers(GptOf), kTransformerRoles,
                          /*reuses_process=*/true, huggingface::Family::kGpt2},
                         TextTaskSettings())))
UELU_EXPERIMENT(llama,
                SettlingGatedWidth(WithText(
                    {"Llama", "A Llama that predicts the next character or token of a text",
                     LlamaSettings(), OfLayers(LlamaOf), kTransformerRoles,
                     /*reuses_process=*/true, huggingface::Family::kLlama},
                    LlamaTaskSettings(),
                    {{Value::Number("test_fraction", 0.05), Value::Text("split", "spread")}})))

}  // namespace
}  // namespace uelu::experiments
