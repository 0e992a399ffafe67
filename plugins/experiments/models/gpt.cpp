// GPT: pre-norm blocks of causal attention and an MLP, with the head tied to the token embedding.
#include "plugins/experiments/models/models.hpp"
#include "plugins/experiments/sizes.hpp"
#include "sdk/train/layers/attention.hpp"
#include "sdk/train/layers/layer_norm.hpp"
#include "sdk/train/layers/mlp.hpp"
#include "sdk/train/layers/residual.hpp"

namespace uelu::experiments {
namespace {

using namespace train;

const Init kGptNormal = Init::Normal(0.02);
const LinearInit kLinear = {kGptNormal, Init::Constant(0)};
// The Python study's MLP is an nn.Sequential, which numbers its parts.
const Mlp::Names kGptMlpNames = {.up = "0", .second = "u", .activation = "1", .down = "2"};

struct GptShape {
  std::int64_t vocabulary, block_size, width, depth, heads;
  double dropout;
  bool match_parameters;
};

struct GptBlock {
  GptBlock(Blueprint& b, const std::string& name, const GptShape& s)
      : attention_norm(b, name + ".ln1", s.width),
        attention(b, name + ".attn",
                  {.width = s.width,
                   .heads = s.heads,
                   .causal = true,
                   .dropout = s.dropout,
                   .input_name = "query_key_value",
                   .input_init = kLinear,
                   .output_name = "proj",
                   .output_init = kLinear}),
        attention_dropout(name + ".attn.output", s.dropout),
        mlp_norm(b, name + ".ln2", s.width),
        mlp(b, name + ".ffn.net",
            {s.width, 4 * s.width, 0, s.dropout, kLinear, s.match_parameters, kGptMlpNames}) {}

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

class Gpt final : public Model {
 public:
  Gpt(Blueprint& b, const GptShape& s)
      : block_size_(s.block_size),
        tokens_(b, "token_embedding", s.vocabulary, s.width, kGptNormal),
        positions_(b.Declare({"position_embedding.weight", {s.block_size, s.width}, kGptNormal})),
        dropout_("embedding", s.dropout),
        blocks_(Stack<GptBlock>(b, s.depth, s)),
        norm_(b, "ln_f", s.width),
        head_(b, "head", tokens_) {}

  Tensor Features(const Pass& pass, const Tensor& ids) const override {
    Residual x(pass, dropout_(pass, tokens_(pass, ids).add(pass[positions_])));
    for (const GptBlock& block : blocks_) block(pass, x);
    return x.Normed(norm_);
  }

  const Linear& head() const override { return head_; }
  std::int64_t positions() const override { return block_size_; }

 private:
  std::int64_t block_size_;
  Embedding tokens_;
  Weight positions_;
  Dropout dropout_;
  std::vector<GptBlock> blocks_;
  LayerNorm norm_;
  Linear head_;
};

}  // namespace

std::vector<Setting> GptSettings() {
  return {
      Depth("n_layer", 4), Size("n_head", 4, "Attention heads; a factor of n_embd"),
      Size("n_embd", 128, "Width of each token"),
      Rate("dropout", 0.1, "On the embeddings, attention weights, attention output and MLP output"),
      MatchParameters()};
}

ModelMaker GptOf(const Settings& settings, std::int64_t vocabulary) {
  RequireMultiple(settings, "n_embd", "n_head");
  return MakerOf<Gpt>(GptShape{vocabulary, settings.Integer("block_size"),
                               settings.Integer("n_embd"), settings.Integer("n_layer"),
                               settings.Integer("n_head"), settings.Number("dropout"),
                               settings.Bool("match_parameters")});
}

}  // namespace uelu::experiments
