// A decoder's shape, as Hugging Face's config.json gives it.
#ifndef UELU_SDK_HUGGINGFACE_CONFIG_HPP_
#define UELU_SDK_HUGGINGFACE_CONFIG_HPP_

#include <absl/status/statusor.h>

#include <cstdint>
#include <string>
#include <uelu/setting.hpp>

#include "sdk/formula/text/json.hpp"

namespace uelu::huggingface {

enum class Family : std::uint8_t { kGpt2, kLlama };

// Our experiment plugin for that family.
inline std::string PluginOf(Family family) { return family == Family::kGpt2 ? "gpt" : "llama"; }

// The shipped protocol that fine-tunes a model of that family.
inline std::string ProfileOf(Family family) {
  return family == Family::kGpt2 ? "pretrained" : "pretrained_llama";
}

// The field that names the activation in that family's config.json.
inline const char* ActivationField(Family family) {
  return family == Family::kGpt2 ? "activation_function" : "hidden_act";
}

// A field that only our own configurations have.
inline constexpr const char* kQkNormField = "uelu_qk_norm";

// The fields of `rope_parameters`, by their own names. Without scaling, `factor` is 1.
struct RopeParameters {
  double rope_theta = 0;  // 0 in GPT-2, which learns its positions
  double factor = 1;
  double original_max_position_embeddings = 0;  // 0 unless the scaling is Llama 3's
  double low_freq_factor = 1;
  double high_freq_factor = 2;
};

struct Config {
  Family family{};
  std::int64_t vocabulary = 0;
  std::int64_t positions = 0;  // the longest context
  std::int64_t width = 0;
  std::int64_t depth = 0;
  std::int64_t heads = 0;
  std::int64_t key_heads = 0;  // for keys and values
  std::int64_t head_size = 0;
  std::int64_t hidden = 0;  // the MLP's width
  double epsilon = 0;       // of the norms
  RopeParameters rope{};
  bool attention_bias = true;
  bool mlp_bias = true;
  bool tied = true;  // whether the head's matrix is the token embedding
  bool qk_norm = false;
  std::string activation{};  // transformers' name for it
  Json json{};               // the config.json that the fields above were read from
};

// A missing field has the default that transformers gives it. InvalidArgument, naming the field, if
// one is malformed or asks for something that we cannot compute exactly.
absl::StatusOr<Config> ParseConfig(const Json& json);

// The model that the settings of `gpt` or `llama` describe, if they have no `pretrained`.
absl::StatusOr<Config> ConfigOfSettings(Family family, const Settings& settings,
                                        std::int64_t vocabulary);

}  // namespace uelu::huggingface

#endif  // UELU_SDK_HUGGINGFACE_CONFIG_HPP_
