// MLP-Mixer: each block mixes across the patches, and then across the channels.
#include "plugins/experiments/models/models.hpp"
#include "plugins/experiments/models/patches.hpp"
#include "plugins/experiments/sizes.hpp"
#include "sdk/train/layers/layer_norm.hpp"
#include "sdk/train/layers/mlp.hpp"
#include "sdk/train/layers/residual.hpp"

namespace uelu::experiments {
namespace {

using namespace train;

struct MixerShape {
  std::int64_t width, depth, token_hidden, channel_hidden;
  double dropout;
  Mlp::GatedWidth gated_width;
  std::int64_t classes;
  Patches patches;

  Mlp::Options MlpOf(std::int64_t inputs, std::int64_t hidden) const {
    return {inputs, hidden, dropout, dropout, {}, gated_width, kImageMlpNames};
  }
};

struct MixerBlock {
  MixerBlock(Blueprint& b, const std::string& name, const MixerShape& s)
      : token_norm(b, name + ".token_norm", s.width),
        token_mlp(b, name + ".token_mlp", s.MlpOf(s.patches.count(), s.token_hidden)),
        channel_norm(b, name + ".channel_norm", s.width),
        channel_mlp(b, name + ".channel_mlp", s.MlpOf(s.width, s.channel_hidden)) {}

  void operator()(const Pass& pass, Residual& x) const {
    x += token_mlp(pass, x.NormedAndTransposed(token_norm)).mT();
    x += channel_mlp(pass, x.Normed(channel_norm));
  }

  LayerNorm token_norm;
  Mlp token_mlp;
  LayerNorm channel_norm;
  Mlp channel_mlp;
};

class Mixer final : public Model {
 public:
  Mixer(Blueprint& b, const MixerShape& s)
      : patches_(s.patches),
        stem_(b, "stem", patches_.values(), s.width),
        blocks_(Stack("blocks", s.depth, [&](const auto& name) { return MixerBlock(b, name, s); })),
        norm_(b, "norm", s.width),
        head_(b, "head", s.width, s.classes) {}

  Tensor Features(const Pass& pass, const Tensor& images) const override {
    Residual x(pass, stem_(pass, patches_.Cut(images)));
    for (const MixerBlock& block : blocks_) block(pass, x);
    return x.Normed(norm_).mean(1);
  }

  const Linear& head() const override { return head_; }
  std::int64_t positions() const override { return patches_.count(); }

 private:
  Patches patches_;
  Linear stem_;
  std::vector<MixerBlock> blocks_;
  LayerNorm norm_;
  Linear head_;
};

}  // namespace

std::vector<Setting> MixerSettings() {
  return {Size("hidden_dim", 192, "Channels of each patch"),
          Depth("depth", 6),
          Size("tokens_mlp_dim", 96, "Hidden width of the MLP across patches"),
          Size("channels_mlp_dim", 384, "Hidden width of the MLP across channels"),
          Rate("dropout", 0, "After each activation and each MLP"),
          MatchParameters(),
          GatedWidthSetting(),
          InitSetting(),
          PatchSizeSetting()};
}

ModelMaker MixerOf(const Settings& settings, std::int64_t classes) {
  return WithInit(settings, MakerOf<Mixer>(MixerShape{
                                settings.Integer("hidden_dim"), settings.Integer("depth"),
                                settings.Integer("tokens_mlp_dim"),
                                settings.Integer("channels_mlp_dim"), settings.Number("dropout"),
                                GatedWidthOf(settings), classes, Patches::Of(settings)}));
}

}  // namespace uelu::experiments
