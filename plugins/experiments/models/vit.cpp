// The vision transformer: pre-norm blocks over the patches and a class token, which the head reads.
#include <ATen/ops/cat.h>

#include <cmath>

#include "plugins/experiments/models/models.hpp"
#include "plugins/experiments/models/patches.hpp"
#include "plugins/experiments/sizes.hpp"
#include "sdk/train/layers/attention.hpp"
#include "sdk/train/layers/layer_norm.hpp"
#include "sdk/train/layers/mlp.hpp"
#include "sdk/train/layers/residual.hpp"

namespace uelu::experiments {
namespace {

using namespace train;

const Init kVitNormal = Init::Normal(0.02);
const Init kZero = Init::Constant(0);

struct VitShape {
  std::int64_t width, depth, heads, hidden;
  double dropout;
  Mlp::GatedWidth gated_width;
  bool qk_norm;
  std::int64_t classes;
  Patches patches;
};

Init Xavier(std::int64_t inputs, std::int64_t outputs) {
  return Init::Uniform(std::sqrt(6.0 / static_cast<double>(inputs + outputs)));
}

struct VitBlock {
  VitBlock(Blueprint& b, const std::string& name, const VitShape& s)
      : attention_norm(b, name + ".attn_norm", s.width),
        attention(b, name + ".attn",
                  {.width = s.width,
                   .heads = s.heads,
                   .causal = false,
                   .dropout = s.dropout,
                   .input_name = "in_proj_",
                   .input_init = {Xavier(s.width, 3 * s.width), kZero},
                   .output_name = "out_proj",
                   .output_init = {.bias = kZero},
                   .qk_norm = s.qk_norm}),
        mlp_norm(b, name + ".ffn_norm", s.width),
        mlp(b, name + ".ffn.net",
            {s.width, s.hidden, s.dropout, s.dropout, {}, s.gated_width, kImageMlpNames}) {}

  // Computes only the first `kept` tokens, and drops the others from `x`.
  void operator()(const Pass& pass, Residual& x, std::int64_t kept) const {
    const Tensor attended = attention(pass, x.Normed(attention_norm), kept);
    x.KeepPositions(kept);
    x += attended;
    x += mlp(pass, x.Normed(mlp_norm));
  }

  LayerNorm attention_norm;
  Attention attention;
  LayerNorm mlp_norm;
  Mlp mlp;
};

class Vit final : public Model {
 public:
  Vit(Blueprint& b, const VitShape& s)
      : patches_(s.patches),
        embed_(b, "patch_embed", patches_.values(), s.width),
        class_token_(b.Declare({"cls_token", {1, 1, s.width}, kVitNormal})),
        positions_(b.Declare({"pos_embed", {1, 1 + patches_.count(), s.width}, kVitNormal})),
        dropout_("embedding", s.dropout),
        blocks_(Stack("blocks", s.depth, [&](const auto& name) { return VitBlock(b, name, s); })),
        norm_(b, "norm", s.width),
        head_(b, "head", s.width, s.classes, {kVitNormal, kZero}) {}

  Tensor Features(const Pass& pass, const Tensor& images) const override {
    const Tensor class_tokens = pass[class_token_].expand({images.size(0), 1, -1});
    const Tensor tokens = at::cat({class_tokens, embed_(pass, patches_.Cut(images))}, 1);
    Residual x(pass, dropout_(pass, tokens.add(pass[positions_])));
    for (const VitBlock& block : blocks_) {
      // The head reads only the class token, so the last block computes no other, unless an
      // observer is counting the activation's inputs.
      const bool last = &block == &blocks_.back() && !pass.observer;
      block(pass, x, last ? 1 : positions());
    }
    x.KeepPositions(1);
    return x.Normed(norm_).squeeze(1);
  }

  const Linear& head() const override { return head_; }
  std::int64_t positions() const override { return 1 + patches_.count(); }

 private:
  Patches patches_;
  Linear embed_;
  Weight class_token_;
  Weight positions_;
  Dropout dropout_;
  std::vector<VitBlock> blocks_;
  LayerNorm norm_;
  Linear head_;
};

}  // namespace

std::vector<Setting> VitSettings() {
  return {Size("dim", 192, "Width of each token"),
          Depth("depth", 6),
          Size("heads", 6, "Attention heads; a factor of dim"),
          Size("mlp_dim", 384, "Hidden width of each MLP"),
          Rate("dropout", 0,
               "On the embeddings and attention weights, and after each activation and MLP"),
          MatchParameters(),
          GatedWidthSetting(),
          InitSetting(),
          QkNormSetting(),
          PatchSizeSetting()};
}

ModelMaker VitOf(const Settings& settings, std::int64_t classes) {
  RequireMultiple(settings, "dim", "heads");
  return WithInit(settings,
                  MakerOf<Vit>(VitShape{settings.Integer("dim"), settings.Integer("depth"),
                                        settings.Integer("heads"), settings.Integer("mlp_dim"),
                                        settings.Number("dropout"), GatedWidthOf(settings),
                                        settings.Bool("qk_norm"), classes, Patches::Of(settings)}));
}

}  // namespace uelu::experiments
