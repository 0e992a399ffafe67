#include "sdk/huggingface/config.hpp"

#include <absl/strings/str_cat.h>

#include <initializer_list>
#include <stdexcept>
#include <utility>

#include "sdk/base/status.hpp"
#include "sdk/huggingface/activations.hpp"

namespace uelu::huggingface {
namespace {

// Reads the fields of a JSON object. A fault throws std::invalid_argument, which names the field.
class Fields {
 public:
  explicit Fields(const Json& object, std::string prefix = "")
      : object_(object), prefix_(std::move(prefix)) {}

  bool Has(const char* name) const { return object_.contains(name) && !object_[name].is_null(); }

  [[noreturn]] void Refuse(const char* name, std::string_view reason) const {
    constexpr std::size_t kMostShown = 80;
    std::string value = object_.contains(name) ? object_[name].dump(-1, ' ', true) : "missing";
    if (value.size() > kMostShown) value = "set";
    throw std::invalid_argument(absl::StrCat(prefix_, name, " is ", value, ", but ", reason));
  }

  std::int64_t Size(const char* name, std::int64_t usual, std::int64_t most = 10'000'000) const {
    if (!Has(name)) return usual;
    const Json& value = object_[name];
    if (!value.is_number_integer() || value < 1 || value > most)
      Refuse(name, absl::StrCat("must be a whole number from 1 to ", most));
    return value;
  }

  // A field with no usual value must be there.
  double Positive(const char* name, double usual = 0) const {
    if (!Has(name) && usual > 0) return usual;
    if (!Has(name) || !object_[name].is_number() || object_[name] <= 0)
      Refuse(name, "must be a number above 0");
    return object_[name];
  }

  bool Flag(const char* name, bool usual) const {
    if (Has(name) && !object_[name].is_boolean()) Refuse(name, "must be true or false");
    return Has(name) ? object_[name].get<bool>() : usual;
  }

  std::string Text(const char* name, const std::string& usual) const {
    if (Has(name) && !object_[name].is_string()) Refuse(name, "must be a text");
    return Has(name) ? object_[name].get<std::string>() : usual;
  }

  Fields Within(const char* name) const {
    if (!object_[name].is_object()) Refuse(name, "must be an object");
    return Fields(object_[name], absl::StrCat(prefix_, name, "."));
  }

  // For a field that changes the arithmetic in a way that we lack.
  void RequireUsual(const char* name, const Json& usual = nullptr) const {
    if (!Has(name) || object_[name] == usual) return;
    Refuse(name, absl::StrCat("uelu can compute only a model ",
                              usual.is_null() ? "without it" : "where it is " + usual.dump()));
  }

 private:
  const Json& object_;
  std::string prefix_;
};

constexpr std::int64_t kMostLayers = 10'000;

void ReadGpt2(const Fields& fields, Config& c) {
  fields.RequireUsual("scale_attn_weights", true);
  fields.RequireUsual("scale_attn_by_inverse_layer_idx", false);
  // transformers takes Llama's names for these four too.
  const auto either = [&](const char* own, const char* llamas) {
    return fields.Has(llamas) ? llamas : own;
  };
  c.vocabulary = fields.Size("vocab_size", 50257);
  c.positions = fields.Size(either("n_positions", "max_position_embeddings"), 1024);
  c.width = fields.Size(either("n_embd", "hidden_size"), 768);
  c.depth = fields.Size(either("n_layer", "num_hidden_layers"), 12, kMostLayers);
  const char* heads = either("n_head", "num_attention_heads");
  c.heads = c.key_heads = fields.Size(heads, 12);
  if (c.width % c.heads != 0) fields.Refuse(heads, "must be a factor of n_embd");
  c.head_size = c.width / c.heads;
  c.hidden = fields.Size("n_inner", 4 * c.width);
  c.epsilon = fields.Positive("layer_norm_epsilon", 1e-5);
  c.tied = fields.Flag("tie_word_embeddings", true);
}

// transformers 4 wrote `rope_theta` and `rope_scaling`, and 5 writes both in `rope_parameters`.
RopeParameters ReadRope(const Fields& fields) {
  RopeParameters rope{fields.Positive("rope_theta", 10'000)};
  fields.RequireUsual("partial_rotary_factor", 1);
  fields.RequireUsual("rope_interleaved", false);
  const char* name = fields.Has("rope_scaling") ? "rope_scaling" : "rope_parameters";
  if (!fields.Has(name)) return rope;
  const Fields inner = fields.Within(name);
  inner.RequireUsual("partial_rotary_factor", 1);
  rope.rope_theta = inner.Positive("rope_theta", rope.rope_theta);
  const char* type_field = inner.Has("rope_type") ? "rope_type" : "type";
  const std::string type = inner.Text(type_field, "default");
  if (type == "default") return rope;
  if (type != "linear" && type != "llama3")
    inner.Refuse(type_field, R"(uelu can compute only "default", "linear" and "llama3")");
  rope.factor = inner.Positive("factor");
  if (type == "linear") return rope;
  rope.original_max_position_embeddings = inner.Positive("original_max_position_embeddings");
  rope.low_freq_factor = inner.Positive("low_freq_factor");
  rope.high_freq_factor = inner.Positive("high_freq_factor");
  if (rope.high_freq_factor <= rope.low_freq_factor)
    inner.Refuse("high_freq_factor", "must be above low_freq_factor");
  return rope;
}

void ReadLlama(const Fields& fields, Config& c) {
  c.vocabulary = fields.Size("vocab_size", 32000);
  c.positions = fields.Size("max_position_embeddings", 2048, 1'000'000'000);
  c.width = fields.Size("hidden_size", 4096);
  c.depth = fields.Size("num_hidden_layers", 32, kMostLayers);
  c.heads = fields.Size("num_attention_heads", 32);
  c.key_heads = fields.Size("num_key_value_heads", c.heads);
  if (c.heads % c.key_heads != 0)
    fields.Refuse("num_key_value_heads", "must be a factor of num_attention_heads");
  if (c.width % c.heads != 0)
    fields.Refuse("num_attention_heads", "must be a factor of hidden_size");
  c.head_size = fields.Size("head_dim", c.width / c.heads);
  if (c.head_size % 2 != 0) {
    fields.Refuse(fields.Has("head_dim") ? "head_dim" : "num_attention_heads",
                  "rotary positions need an even number of values in a head");
  }
  c.hidden = fields.Size("intermediate_size", 11008);
  c.epsilon = fields.Positive("rms_norm_eps", 1e-6);
  c.rope = ReadRope(fields);
  c.attention_bias = fields.Flag("attention_bias", false);
  c.mlp_bias = fields.Flag("mlp_bias", false);
  c.tied = fields.Flag("tie_word_embeddings", false);
}

}  // namespace

absl::StatusOr<Config> ParseConfig(const Json& json) try {
  if (!json.is_object()) return Invalid("it is not a JSON object");
  const Fields fields(json);
  const std::string type = fields.Text("model_type", "");
  if (type.starts_with("uelu_"))
    fields.Refuse("model_type",
                  "an export with code of its own is not read back; `eval` takes the "
                  "best.safetensors that it was made from");
  if (type != "gpt2" && type != "llama")
    fields.Refuse("model_type", R"(uelu can compute only "gpt2" and "llama")");
  for (const char* name : {"auto_map", "quantization_config", "sliding_window"})
    fields.RequireUsual(name);
  fields.RequireUsual("add_cross_attention", false);
  fields.RequireUsual("is_causal", true);

  Config config{.family = type == "gpt2" ? Family::kGpt2 : Family::kLlama};
  (config.family == Family::kGpt2 ? ReadGpt2 : ReadLlama)(fields, config);
  const char* activation = ActivationField(config.family);
  config.activation = fields.Text(activation, config.family == Family::kGpt2 ? "gelu_new" : "silu");
  if (TextOfActivation(config.activation).empty())
    fields.Refuse(activation, "uelu does not know that activation");
  config.qk_norm = fields.Flag(kQkNormField, false);
  config.json = json;
  config.json.erase("_name_or_path");  // often a path on someone's machine
  return config;
} catch (const std::invalid_argument& error) {
  return Invalid(error.what());
}

absl::StatusOr<Config> ConfigOfSettings(Family family, const Settings& settings,
                                        std::int64_t vocabulary) {
  const std::int64_t width = settings.Integer("n_embd");
  const double dropout = settings.Number("dropout");
  Json json = {{"vocab_size", vocabulary},
               {"tie_word_embeddings", true},
               {"bos_token_id", nullptr},
               {"eos_token_id", nullptr}};
  if (family == Family::kGpt2) {
    json.update({{"model_type", "gpt2"},
                 {"n_positions", settings.Integer("block_size")},
                 {"n_embd", width},
                 {"n_layer", settings.Integer("n_layer")},
                 {"n_head", settings.Integer("n_head")},
                 {"layer_norm_epsilon", 1e-5},
                 {"embd_pdrop", dropout},
                 {"attn_pdrop", dropout},
                 {"resid_pdrop", dropout}});
  } else {
    const std::int64_t hidden = settings.Integer("mlp_dim");
    json.update({{"model_type", "llama"},
                 {"max_position_embeddings", settings.Integer("block_size")},
                 {"hidden_size", width},
                 {"num_hidden_layers", settings.Integer("n_layer")},
                 {"num_attention_heads", settings.Integer("n_head")},
                 {"intermediate_size", hidden == 0 ? 4 * width : hidden},
                 {"rms_norm_eps", 1e-5},
                 {"rope_theta", 10'000.0},
                 {"attention_dropout", dropout}});
  }
  const Value* qk_norm = settings.Find("qk_norm");  // release 2's `gpt` had no such setting
  if (qk_norm != nullptr && qk_norm->integer != 0) json[kQkNormField] = true;
  return ParseConfig(json);
}

}  // namespace uelu::huggingface
