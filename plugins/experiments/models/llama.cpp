// Llama: pre-norm blocks with RMSNorm, rotary positions and no biases, and a tied head. The weights
// have the names of Hugging Face's LlamaForCausalLM.
#include "plugins/experiments/models/models.hpp"
#include "plugins/experiments/sizes.hpp"
#include "sdk/train/layers/attention.hpp"
#include "sdk/train/layers/layer_norm.hpp"
#include "sdk/train/layers/mlp.hpp"
#include "sdk/train/layers/residual.hpp"

namespace uelu::experiments {
namespace {

using namespace train;

constexpr double kRotaryBase = 10'000;
const Init kLlamaNormal = Init::Normal(0.02);
const LinearInit kNoBias = {.weight = kLlamaNormal, .has_bias = false};

struct LlamaShape {
  std::int64_t vocabulary, block_size, width, depth, heads, hidden;
  double dropout;
  bool match_parameters;
};

struct LlamaBlock {
  LlamaBlock(Blueprint& b, const std::string& name, const LlamaShape& s)
      : attention_norm(b, name + ".input_layernorm", s.width),
        attention(
            b, name + ".self_attn",
            {.width = s.width,
             .heads = s.heads,
             .causal = true,
             .dropout = s.dropout,
             .input_name = "qkv_proj",
             .input_init = kNoBias,
             .output_name = "o_proj",
             .output_init = kNoBias,
             .input_parts = {name + ".self_attn.q_proj.weight", name + ".self_attn.k_proj.weight",
                             name + ".self_attn.v_proj.weight"},
             .rotary_base = kRotaryBase}),
        attention_dropout(name + ".self_attn.output", s.dropout),
        mlp_norm(b, name + ".post_attention_layernorm", s.width),
        mlp(b, name + ".mlp",
            {.width = s.width,
             .hidden = s.hidden,
             .hidden_dropout = 0,
             .output_dropout = s.dropout,
             .init = kNoBias,
             .match_parameters = s.match_parameters,
             .names = {b.IsGated(kMlpRole) ? "gate_proj" : "up_proj", "up_proj", "act_fn",
                       "down_proj"}}) {}

  void operator()(const Pass& pass, Residual& x) const {
    x += attention_dropout(pass, attention(pass, x.Normed(attention_norm)));
    x += mlp(pass, x.Normed(mlp_norm));
  }

  RmsNorm attention_norm;
  Attention attention;
  Dropout attention_dropout;
  RmsNorm mlp_norm;
  Mlp mlp;
};

class Llama final : public Model {
 public:
  Llama(Blueprint& b, const LlamaShape& s)
      : block_size_(s.block_size),
        tokens_(b, "model.embed_tokens", s.vocabulary, s.width, kLlamaNormal),
        blocks_(Stack<LlamaBlock>(b, s.depth, s, "model.layers")),
        norm_(b, "model.norm", s.width),
        head_(b, "lm_head", tokens_) {}

  Tensor Features(const Pass& pass, const Tensor& ids) const override {
    Residual x(pass, tokens_(pass, ids));
    for (const LlamaBlock& block : blocks_) block(pass, x);
    return x.Normed(norm_);
  }

  const Linear& head() const override { return head_; }
  std::int64_t positions() const override { return block_size_; }

 private:
  std::int64_t block_size_;
  Embedding tokens_;
  std::vector<LlamaBlock> blocks_;
  RmsNorm norm_;
  Linear head_;
};

}  // namespace

std::vector<Setting> LlamaSettings() {
  return {Depth("n_layer", 4),
          Size("n_head", 4, "Attention heads; n_embd / n_head must be an even number"),
          Size("n_embd", 128, "Width of each token"),
          Size("mlp_dim", 0, "Hidden width of a plain MLP; 0 for 4 times n_embd").AtLeast(0),
          Rate("dropout", 0, "On the attention weights, attention output and MLP output"),
          MatchParameters()};
}

ModelMaker LlamaOf(const Settings& settings, std::int64_t vocabulary) {
  RequireMultiple(settings, "n_embd", "n_head");
  const std::int64_t width = settings.Integer("n_embd");
  const std::int64_t heads = settings.Integer("n_head");
  if (width / heads % 2 != 0) {
    throw BadInput("n_embd / n_head is " + std::to_string(width / heads) +
                   ", but must be even, since rotary positions turn a head's values in pairs");
  }
  const std::int64_t hidden = settings.Integer("mlp_dim");
  const LlamaShape shape{vocabulary,
                         settings.Integer("block_size"),
                         width,
                         settings.Integer("n_layer"),
                         heads,
                         hidden == 0 ? 4 * width : hidden,
                         settings.Number("dropout"),
                         settings.Bool("match_parameters")};
  return [shape](Blueprint& blueprint) {
    blueprint.activation_decays = false;
    return std::make_unique<Llama>(blueprint, shape);
  };
}

}  // namespace uelu::experiments
