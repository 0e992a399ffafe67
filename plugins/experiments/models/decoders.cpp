// GPT and Llama. Both are decoders: pre-norm blocks of causal attention and an MLP.
#include <uelu/abi/ext/pretrained.h>

#include "plugins/experiments/models/models.hpp"
#include "plugins/experiments/sizes.hpp"
#include "sdk/base/status.hpp"
#include "sdk/train/layers/attention.hpp"
#include "sdk/train/layers/layer_norm.hpp"
#include "sdk/train/layers/mlp.hpp"
#include "sdk/train/layers/residual.hpp"

namespace uelu::experiments {
namespace {

using namespace train;

const Init kDecoderNormal = Init::Normal(0.02);

struct DecoderShape : huggingface::Config {
  std::int64_t block_size;
  double dropout;
  Mlp::GatedWidth gated_width;
};

Linear HeadOf(Blueprint& b, const std::string& name, const DecoderShape& s,
              const Embedding& tokens) {
  if (s.tied) return {b, name, tokens};
  return {b, name, s.width, s.vocabulary, {.weight = kDecoderNormal, .has_bias = false}};
}

struct DecoderBlock {
  void operator()(const Pass& pass, Residual& x) const {
    x += attention_dropout(pass, attention(pass, x.Normed(attention_norm)));
    x += mlp(pass, x.Normed(mlp_norm));
  }

  LayerNorm attention_norm;
  Attention attention;
  Dropout attention_dropout;
  LayerNorm mlp_norm;
  Mlp mlp;
};

struct DecoderLayers {
  Embedding tokens;
  std::optional<Weight> positions{};  // empty if attention has rotary positions
  Dropout dropout{"embedding", 0};
  std::vector<DecoderBlock> blocks;
  LayerNorm norm;
  Linear head;
};

template <DecoderLayers (*kMakeLayers)(Blueprint&, const DecoderShape&)>
class Decoder final : public Model {
 public:
  Decoder(Blueprint& b, const DecoderShape& s)
      : block_size_(s.block_size), layers_(kMakeLayers(b, s)) {}

  Tensor Features(const Pass& pass, const Tensor& ids) const override {
    Tensor embedded = layers_.tokens(pass, ids);
    if (layers_.positions) {
      const Tensor& table = pass[*layers_.positions];
      embedded =
          embedded.add(table.size(0) == block_size_ ? table : table.narrow(0, 0, block_size_));
    }
    Residual x(pass, layers_.dropout(pass, std::exchange(embedded, {})));
    for (const DecoderBlock& block : layers_.blocks) block(pass, x);
    return x.Normed(layers_.norm);
  }

  const Linear& head() const override { return layers_.head; }
  std::int64_t positions() const override { return block_size_; }

 private:
  std::int64_t block_size_;
  DecoderLayers layers_;
};

// GPT has LayerNorm, learned positions and biases. The weights have the Python study's names: its
// MLP is an nn.Sequential, which numbers its parts.
DecoderLayers Gpt(Blueprint& b, const DecoderShape& s) {
  const LinearInit linear = {kDecoderNormal, Init::Constant(0)};
  const Mlp::Names mlp_names = {.up = "0", .second = "u", .activation = "1", .down = "2"};
  const auto block = [&](const std::string& name) {
    return DecoderBlock{
        .attention_norm = LayerNorm(b, name + ".ln1", s.width, s.epsilon),
        .attention = Attention(b, name + ".attn",
                               {.width = s.width,
                                .heads = s.heads,
                                .causal = true,
                                .dropout = s.dropout,
                                .input_name = "query_key_value",
                                .input_init = linear,
                                .output_name = "proj",
                                .output_init = linear,
                                .qk_norm = s.qk_norm}),
        .attention_dropout = Dropout(name + ".attn.output", s.dropout),
        .mlp_norm = LayerNorm(b, name + ".ln2", s.width, s.epsilon),
        .mlp = Mlp(b, name + ".ffn.net",
                   {s.width, s.hidden, 0, s.dropout, linear, s.gated_width, mlp_names})};
  };
  const Embedding tokens(b, "token_embedding", s.vocabulary, s.width, kDecoderNormal);
  return {
      .tokens = tokens,
      .positions = b.Declare({"position_embedding.weight", {s.positions, s.width}, kDecoderNormal}),
      .dropout = Dropout("embedding", s.dropout),
      .blocks = Stack("blocks", s.depth, block),
      .norm = LayerNorm(b, "ln_f", s.width, s.epsilon),
      .head = HeadOf(b, "head", s, tokens)};
}

// Llama has RMSNorm, rotary positions and usually no biases. The weights have the names of Hugging
// Face's LlamaForCausalLM.
DecoderLayers Llama(Blueprint& b, const DecoderShape& s) {
  b.activation_decays = false;
  const LinearInit linear = {kDecoderNormal, Init::Constant(0), s.attention_bias};
  const LinearInit in_mlp = {kDecoderNormal, Init::Constant(0), s.mlp_bias};
  const Rotary rotary = {s.rope.rope_theta, s.rope.factor, s.rope.original_max_position_embeddings,
                         s.rope.low_freq_factor, s.rope.high_freq_factor};
  const Mlp::Names mlp_names = {b.IsGated(UELU_ROLE_MLP) ? "gate_proj" : "up_proj", "up_proj",
                                "act_fn", "down_proj"};
  const auto block = [&](const std::string& name) {
    return DecoderBlock{
        .attention_norm = RmsNorm(b, name + ".input_layernorm", s.width, s.epsilon),
        .attention =
            Attention(b, name + ".self_attn",
                      {.width = s.width,
                       .heads = s.heads,
                       .causal = true,
                       .dropout = s.dropout,
                       .input_name = "qkv_proj",
                       .input_init = linear,
                       .output_name = "o_proj",
                       .output_init = linear,
                       .input_parts = {name + ".self_attn.q_proj", name + ".self_attn.k_proj",
                                       name + ".self_attn.v_proj"},
                       .rotary = rotary,
                       .qk_norm = s.qk_norm,
                       .head_size = s.head_size,
                       .key_heads = s.key_heads}),
        .attention_dropout = Dropout(name + ".self_attn.output", s.dropout),
        .mlp_norm = RmsNorm(b, name + ".post_attention_layernorm", s.width, s.epsilon),
        .mlp = Mlp(b, name + ".mlp",
                   {s.width, s.hidden, 0, s.dropout, in_mlp, s.gated_width, mlp_names})};
  };
  const Embedding tokens(b, "model.embed_tokens", s.vocabulary, s.width, kDecoderNormal);
  return {.tokens = tokens,
          .blocks = Stack("model.layers", s.depth, block),
          .norm = RmsNorm(b, "model.norm", s.width, s.epsilon),
          .head = HeadOf(b, "lm_head", s, tokens)};
}

Setting PretrainedSetting() {
  return Setting::Path(
      UELU_SETTING_PRETRAINED, "",
      "A Hugging Face folder, whose shape, tokenizer and weights the runs start from");
}

}  // namespace

ModelMaker DecoderOf(const huggingface::Config& shape, const Settings& settings) {
  const DecoderShape whole{shape, settings.Integer("block_size"), settings.Number("dropout"),
                           GatedWidthOf(settings)};
  return WithInit(settings, shape.family == huggingface::Family::kGpt2
                                ? MakerOf<Decoder<Gpt>>(whole)
                                : MakerOf<Decoder<Llama>>(whole));
}

std::vector<Setting> GptSettings() {
  return {
      Depth("n_layer", 4),
      Size("n_head", 4, "Attention heads; a factor of n_embd"),
      Size("n_embd", 128, "Width of each token"),
      Rate("dropout", 0.1, "On the embeddings, attention weights, attention output and MLP output"),
      MatchParameters(),
      GatedWidthSetting(),
      InitSetting(),
      QkNormSetting(),
      PretrainedSetting()};
}

ModelMaker GptOf(const Settings& settings, std::int64_t vocabulary) {
  RequireMultiple(settings, "n_embd", "n_head");
  return DecoderOf(
      OrThrow(huggingface::ConfigOfSettings(huggingface::Family::kGpt2, settings, vocabulary)),
      settings);
}

std::vector<Setting> LlamaSettings() {
  return WithDefaults(
      {Depth("n_layer", 4),
       Size("n_head", 4, "Attention heads; n_embd / n_head must be an even number"),
       Size("n_embd", 128, "Width of each token"),
       Size("mlp_dim", 0, "Hidden width of a plain MLP; 0 for 4 times n_embd").AtLeast(0),
       Rate("dropout", 0, "On the attention weights, attention output and MLP output"),
       MatchParameters(), GatedWidthSetting(), InitSetting(), QkNormSetting(), PretrainedSetting()},
      {{Value::Text("init", "fan_in"), Value::Bool("qk_norm", true)}});
}

ModelMaker LlamaOf(const Settings& settings, std::int64_t vocabulary) {
  RequireMultiple(settings, "n_embd", "n_head");
  if (const std::int64_t size = settings.Integer("n_embd") / settings.Integer("n_head");
      size % 2 != 0) {
    throw BadInput("n_embd / n_head is " + std::to_string(size) +
                   ", but must be even, since rotary positions turn a head's values in pairs");
  }
  return DecoderOf(
      OrThrow(huggingface::ConfigOfSettings(huggingface::Family::kLlama, settings, vocabulary)),
      settings);
}

}  // namespace uelu::experiments
