// The models, and the settings that size them. A maker throws BadInput if its
// settings do not go together.
#ifndef UELU_PLUGINS_EXPERIMENTS_MODELS_MODELS_HPP_
#define UELU_PLUGINS_EXPERIMENTS_MODELS_MODELS_HPP_

#include <cstdint>
#include <uelu/setting.hpp>
#include <utility>
#include <vector>

#include "plugins/experiments/data/images.hpp"
#include "sdk/huggingface/config.hpp"
#include "sdk/train/layers/mlp.hpp"
#include "sdk/train/layers/model.hpp"

namespace uelu::experiments {

// Wraps `make`, so that the model gets the initial weights that the setting `init` asks for.
inline train::ModelMaker WithInit(const Settings& settings, train::ModelMaker make) {
  return [fan_in = settings.Text("init") == "fan_in",
          make = std::move(make)](train::Blueprint& blueprint) {
    blueprint.fan_in_init = fan_in;
    return make(blueprint);
  };
}

inline train::Mlp::GatedWidth GatedWidthOf(const Settings& settings) {
  using enum train::Mlp::GatedWidth;
  if (!settings.Bool("match_parameters")) return kWhole;
  return settings.Text("gated_width") == "unaligned" ? kTwoThirds : kAligned;
}

std::vector<Setting> MixerSettings();
train::ModelMaker MixerOf(const Settings& settings, std::int64_t classes = data::kImageClasses);

std::vector<Setting> VitSettings();
train::ModelMaker VitOf(const Settings& settings, std::int64_t classes = data::kImageClasses);

// GptOf and LlamaOf also read the text task's `block_size`.
std::vector<Setting> GptSettings();
train::ModelMaker GptOf(const Settings& settings, std::int64_t vocabulary);

std::vector<Setting> LlamaSettings();
train::ModelMaker LlamaOf(const Settings& settings, std::int64_t vocabulary);

// A GPT or a Llama of that shape. The settings give the rest, such as `dropout`.
train::ModelMaker DecoderOf(const huggingface::Config& shape, const Settings& settings);

}  // namespace uelu::experiments

#endif  // UELU_PLUGINS_EXPERIMENTS_MODELS_MODELS_HPP_
