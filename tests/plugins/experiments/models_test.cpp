// What the golden trajectories do not cover: sizes, first weights, and where dropout acts.
#include "plugins/experiments/models/models.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

#include "plugins/experiments/models/patches.hpp"
#include "sdk/train/backends/cpu/kernels/dropout.hpp"
#include "sdk/train/backends/cpu/tensors.hpp"
#include "tests/plugins/experiments/sizes.hpp"
#include "tests/sdk/train/learners.hpp"

namespace uelu::experiments {
namespace {

using namespace train;

ModelMaker Mixer() { return MixerOf(With(MixerSettings(), {})); }
ModelMaker Vit() { return VitOf(With(VitSettings(), {})); }
ModelMaker Gpt() { return GptOf(With(GptSettings(), {{"block_size", 128}}), 65); }

ModelMaker SmallLlama() { return LlamaOf(With(LlamaSettings(), {{"block_size", 128}}), 65); }

std::int64_t Count(const ModelMaker& make,
                   const Formula& formula = testing::ShippedFormula("gelu")) {
  Blueprint blueprint(formula);
  make(blueprint);
  return blueprint.CountValues();
}

std::map<std::string, Tensor> FirstWeights(const ModelMaker& make, const char* activation,
                                           int seed) {
  const LayerLearner learner(make, testing::ShippedFormula(activation), testing::Cpu(), {}, seed);
  std::map<std::string, Tensor> weights;
  for (const WeightSpec& spec : learner.blueprint().weights())
    weights[spec.name] = View(learner.state().weights, spec);
  return weights;
}

TEST(Models, HaveThePapersSizes) {
  EXPECT_EQ(Count(Mixer()), 996'580);
  EXPECT_EQ(Count(Vit()), 1'823'908);
  EXPECT_EQ(Count(Gpt()), 818'048);
  EXPECT_EQ(Count(GptOf(With(GptSettings(),
                             {{"block_size", 256}, {"n_layer", 6}, {"n_head", 6}, {"n_embd", 384}}),
                        8000)),
            13'817'856);
  EXPECT_EQ(Count(GptOf(With(GptSettings(), {{"block_size", 256}, {"n_embd", 256}}), 8000)),
            5'273'088);
}

TEST(Models, HaveAsManyWidthsAsTheScopeSays) {
  Formula tuelu = testing::ShippedFormula("tuelu");
  EXPECT_EQ(Count(Mixer(), tuelu), 996'580 + 1);
  tuelu.parameters[0].scope = UELU_SCOPE_LAYER;
  EXPECT_EQ(Count(Mixer(), tuelu), 996'580 + 12);
  tuelu.parameters[0].scope = UELU_SCOPE_CHANNEL;
  EXPECT_EQ(Count(Mixer(), tuelu), 996'580 + 6 * (96 + 384));
}

TEST(Models, StartFromWeightsThatDependOnTheSeedAlone) {
  for (const ModelMaker& make : {Mixer(), Vit(), Gpt()}) {
    const auto relu = FirstWeights(make, "relu", 1);
    const auto tuelu = FirstWeights(make, "tuelu", 1);
    const auto other_seed = FirstWeights(make, "relu", 2);
    for (const auto& [name, values] : relu) {
      EXPECT_TRUE(values.equal(tuelu.at(name))) << name;
      const bool constant = values.min().equal(values.max());
      EXPECT_EQ(values.equal(other_seed.at(name)), constant) << name;
    }
  }
}

TEST(Models, AlignAGatedWidthUnlessTheMlpIsTiny) {
  const auto hidden_width = [](int plain, const char* rule) {
    Settings settings = With(LlamaSettings(), {{"block_size", 8}, {"mlp_dim", plain}});
    settings.Set(Value::Text("gated_width", rule));
    Blueprint blueprint(testing::ShippedFormula("swiglu"));
    LlamaOf(settings, 65)(blueprint);
    return std::ranges::find(blueprint.weights(), "model.layers.0.mlp.up_proj.weight",
                             &WeightSpec::name)
        ->shape.front();
  };
  for (const auto& [plain, aligned, unaligned] : {std::array{1, 1, 1},
                                                  {16, 11, 11},
                                                  {95, 63, 63},
                                                  {96, 64, 64},
                                                  {102, 72, 68},
                                                  {256, 168, 171},
                                                  {512, 344, 341},
                                                  {1536, 1024, 1024}}) {
    EXPECT_EQ(hidden_width(plain, "aligned"), aligned);
    EXPECT_EQ(hidden_width(plain, "unaligned"), unaligned);
  }
}

TEST(Models, GiveAGatedFormulaAsManyParameters) {
  const Formula swiglu = testing::ShippedFormula("swiglu");
  // Two thirds of their widths are already multiples of 8, so only the biases differ.
  for (const ModelMaker& make : {Mixer(), Vit()})
    EXPECT_NEAR(Count(make, swiglu), Count(make), 0.003 * Count(make));
  // Each of four blocks has three matrices of 128 by 344, in place of two of 128 by 512.
  constexpr std::int64_t kMoreWeights = 4L * 128 * (3 * 344 - 2 * 512);
  EXPECT_EQ(Count(SmallLlama(), swiglu), Count(SmallLlama()) + kMoreWeights);
  EXPECT_EQ(Count(Gpt(), swiglu), Count(Gpt()) + kMoreWeights + 4L * (2 * 344 - 512));
}

TEST(Models, GiveAGatedFormulaTheSameOtherWeights) {
  for (const ModelMaker& make : {Mixer(), Vit(), Gpt(), SmallLlama()}) {
    const auto gated = FirstWeights(make, "swiglu", 1);
    for (const auto& [name, values] : FirstWeights(make, "gelu", 1)) {
      const bool in_mlp =
          name.find("mlp.") != std::string::npos || name.find("ffn.") != std::string::npos;
      EXPECT_TRUE(in_mlp || values.equal(gated.at(name))) << name;
    }
  }
  Settings wide = With(LlamaSettings(), {{"block_size", 128}});
  wide.Set(Value::Bool("match_parameters", false));
  EXPECT_EQ(Count(LlamaOf(wide, 65), testing::ShippedFormula("swiglu")),
            Count(SmallLlama()) + 4 * 128 * 512);
}

TEST(Models, CountTheirFlops) {
  const LayerLearner learner(Gpt(), testing::ShippedFormula("gelu"), testing::Cpu(), {}, 1);
  const Tensor ids = Empty({64, 128}).zero_().to(at::kLong);
  EXPECT_EQ(learner.CountStepFlops({ids, ids}), 6.0 * 64 * 128 * 128 * (4 * (12 * 128 + 129) + 65));
}

TEST(Llama, DecaysNeitherNormsNorTheActivation) {
  Blueprint blueprint(testing::ShippedFormula("xielu"));
  SmallLlama()(blueprint);
  for (const WeightSpec& spec : blueprint.weights())
    EXPECT_EQ(spec.decays, spec.shape.size() == 2) << spec.name;
}

// Kolmogorov and Smirnov's test, at a level of about one in a million.
void ExpectDistribution(const Tensor& values, const Init& init) {
  const Tensor sorted = std::get<0>(values.flatten().to(at::kDouble).sort());
  if (init.distribution == Init::Distribution::kConstant) {
    EXPECT_TRUE(sorted.eq(init.scale).all().item<bool>());
    return;
  }
  const bool uniform = init.distribution == Init::Distribution::kUniform;
  const Tensor cumulative =
      (uniform ? sorted.div(init.scale) : sorted.div(init.scale * std::sqrt(2)).erf())
          .add(1)
          .div(2);
  const auto count = static_cast<double>(sorted.numel());
  const Tensor ranks = sorted.new_ones(sorted.sizes()).cumsum(0).sub(0.5).div(count);
  EXPECT_LT(cumulative.sub(ranks).abs().max().item<double>(), 2.7 / std::sqrt(count));
  if (uniform) {
    EXPECT_LE(sorted.abs().max().item<float>(), static_cast<float>(init.scale));
  }
}

TEST(Models, DrawARandomStartForEachChannelAndSite) {
  const auto weights = FirstWeights(Gpt(), "apl", 1);
  ExpectDistribution(weights.at("blocks.0.ffn.net.1.a1"), Init::Uniform(0.2));
  ExpectDistribution(weights.at("blocks.0.ffn.net.1.b1"), Init::Normal(0.5));
  EXPECT_FALSE(weights.at("blocks.0.ffn.net.1.b1").equal(weights.at("blocks.1.ffn.net.1.b1")));
  EXPECT_TRUE(weights.at("blocks.0.ffn.net.0.weight")
                  .equal(FirstWeights(Gpt(), "gelu", 1).at("blocks.0.ffn.net.0.weight")));
}

// `special` gives the distribution of the weights whose names end so; the first match counts.
void ExpectDistributions(const ModelMaker& make,
                         const std::vector<std::pair<std::string, Init>>& special) {
  const auto weights = FirstWeights(make, "gelu", 1);
  for (const auto& [name, values] : weights) {
    SCOPED_TRACE(name);
    const auto match =
        std::ranges::find_if(special, [&](const auto& rule) { return name.ends_with(rule.first); });
    if (name.find("norm") != std::string::npos || name.find("ln") != std::string::npos) {
      ExpectDistribution(values, Init::Constant(name.ends_with("weight") ? 1 : 0));
    } else if (match != special.end()) {
      ExpectDistribution(values, match->second);
    } else {
      const auto fan_in = weights.at(name.substr(0, name.rfind('.')) + ".weight").size(1);
      ExpectDistribution(values, Init::Uniform(1 / std::sqrt(fan_in)));
    }
  }
}

TEST(Models, StartAsThePapersDo) {
  const Init small = Init::Normal(0.02);
  const Init zero = Init::Constant(0);
  ExpectDistributions(Mixer(), {});
  ExpectDistributions(Vit(), {{"cls_token", small},
                              {"pos_embed", small},
                              {"head.weight", small},
                              {"head.bias", zero},
                              {"in_proj_weight", Init::Uniform(std::sqrt(6.0 / (192 + 576)))},
                              {"in_proj_bias", zero},
                              {"out_proj.bias", zero}});
  ExpectDistributions(Gpt(), {{"weight", small}, {"bias", zero}});
}

// Keeps each mask that a model applies.
struct DropoutSpy : ReferenceBackend {
  explicit DropoutSpy(std::vector<DropoutMask>& seen) : masks(seen) {}
  Tensor Drop(const DropoutMask& mask, const Tensor& x) const override {
    masks.push_back(mask);
    return ReferenceBackend::Drop(mask, x);
  }
  std::vector<DropoutMask>& masks;
};

// Each training step drops a quarter of the elements at these sites, in this order, and each time
// with another mask. A site is known by its mask's key, which comes from its name.
void ExpectDropoutAt(const std::vector<std::string>& sites, const ModelMaker& make,
                     const Batch& batch) {
  std::vector<DropoutMask> masks;
  LayerLearner learner(make, testing::ShippedFormula("gelu"), std::make_unique<DropoutSpy>(masks),
                       {}, 1);
  learner.Evaluate(batch, {});
  EXPECT_TRUE(masks.empty());
  std::set<std::uint32_t> keys;
  for (int step = 0; step < 2; ++step, masks.clear()) {
    learner.Differentiate(batch);
    learner.Step(1e-3);
    ASSERT_EQ(masks.size(), sites.size());
    for (std::size_t i = 0; i < sites.size(); ++i) {
      SCOPED_TRACE(sites[i]);
      EXPECT_EQ(masks[i].key, Random(1)["dropout"][step][sites[i]].bits() >> 32);
      EXPECT_TRUE(keys.insert(masks[i].key).second);
      const Tensor ones = Empty({100'000}).fill_(1);
      kernels::Dropout(masks[i], ones.data_ptr<float>(), ones.data_ptr<float>(), ones.numel());
      EXPECT_NEAR(ones.eq(0).sum().item<double>() / 100'000, 0.25, 0.007);
      EXPECT_FLOAT_EQ(ones.max().item<float>(), 1 / 0.75);
    }
  }
}

TEST(Models, DropOutWhereThePapersDo) {
  const Tensor image = Empty({1, 3, 32, 32}).fill_(1);
  const Tensor label = image.new_zeros({1}, at::kLong);
  const Tensor ids = label.expand({1, 8});
  ExpectDropoutAt({"blocks.0.token_mlp.hidden", "blocks.0.token_mlp.output",
                   "blocks.0.channel_mlp.hidden", "blocks.0.channel_mlp.output"},
                  MixerOf(With(MixerSettings(), {{"depth", 1}}, 0.25)), {image, label});
  ExpectDropoutAt(
      {"embedding", "blocks.0.attn.weights", "blocks.0.ffn.net.hidden", "blocks.0.ffn.net.output"},
      VitOf(With(VitSettings(), {{"depth", 1}}, 0.25)), {image, label});
  ExpectDropoutAt(
      {"embedding", "blocks.0.attn.weights", "blocks.0.attn.output", "blocks.0.ffn.net.output"},
      GptOf(With(GptSettings(), {{"n_layer", 1}, {"block_size", 8}}, 0.25), 65), {ids, ids});
}

TEST(Models, CutAnImageOfAnySizeIntoAboutAsManyPatches) {
  const auto side = [](std::int64_t image_size, std::int64_t patch_size = 0) {
    return Patches::Of(With({}, {{"image_size", image_size}, {"patch_size", patch_size}})).side;
  };
  EXPECT_EQ(side(32), 4);
  EXPECT_EQ(side(28), 4);
  EXPECT_EQ(side(224), 28);
  EXPECT_EQ(side(224, 16), 16);
  EXPECT_THAT([&] { side(37); },
              ::testing::ThrowsMessage<BadInput>(::testing::HasSubstr("or set patch_size")));
  EXPECT_THAT([&] { side(32, 5); },
              ::testing::ThrowsMessage<BadInput>(::testing::HasSubstr("do not tile")));
}

TEST(Models, RefuseHeadsThatDoNotDivideTheWidth) {
  EXPECT_THAT([] { VitOf(With(VitSettings(), {{"heads", 5}})); },
              ::testing::ThrowsMessage<BadInput>("dim (192) must be a multiple of heads (5)"));
}

}  // namespace
}  // namespace uelu::experiments
