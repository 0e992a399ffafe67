// Formulas in the norms, attention and logits of the shipped models, and of a user's module.
#include <gmock/gmock.h>

#include <map>
#include <string>

#include "plugins/experiments/models/models.hpp"
#include "plugins/experiments/resnet/resnet.hpp"
#include "plugins/experiments/toolkit/module_learner.hpp"
#include "sdk/train/backends/fused.hpp"
#include "sdk/train/learners/checkpoint.hpp"
#include "tests/plugins/experiments/sizes.hpp"
#include "tests/sdk/formula/formulas.hpp"
#include "tests/sdk/train/backends/cuda/gpus.hpp"
#include "tests/sdk/train/learners.hpp"

namespace uelu::experiments {
namespace {

using namespace train;

struct ModelWithRoles {
  std::string name;
  ModelMaker make;
  Batch batch;
  std::map<std::string, int> sites;  // by role, besides the MLP's
};

std::vector<ModelWithRoles> ModelsWithRoles() {
  const Batch images{at::arange(2 * 3 * 32 * 32).sin().view({2, 3, 32, 32}), at::arange(2)};
  // More positions than the CPU's loss takes at once.
  const Batch text{at::arange(3 * 90).remainder(11).view({3, 90}),
                   at::arange(3 * 90).remainder(7).view({3, 90})};
  const auto decoder = [](const std::vector<Setting>& declared) {
    Settings settings =
        With(declared, {{"block_size", 90}, {"n_layer", 1}, {"n_head", 2}, {"n_embd", 12}});
    settings.Set(Value::Text("init", "standard"));
    return settings;
  };
  const std::map<std::string, int> one_block = {{"norm", 3}, {"attention_gate", 1}, {"logits", 1}};
  return {
      {"gpt", GptOf(decoder(GptSettings()), 11), text, one_block},
      {"llama", LlamaOf(decoder(LlamaSettings()), 11), text, one_block},
      {"vit",
       VitOf(With(VitSettings(), {{"dim", 12}, {"depth", 1}, {"heads", 2}, {"mlp_dim", 9}}), 5),
       images, one_block},
      {"mixer",
       MixerOf(
           With(MixerSettings(),
                {{"hidden_dim", 12}, {"depth", 1}, {"tokens_mlp_dim", 7}, {"channels_mlp_dim", 9}}),
           5),
       images,
       {{"norm", 3}, {"logits", 1}}}};
}

// Each has a parameter of every scope, one of them bounded, and a reduction.
Blueprint FormulasWithEveryScope(const ModelWithRoles& model) {
  std::vector<Parameter> parameters = {formula::Trainable("a", 1.5), formula::Trainable("b", 0.25),
                                       formula::Trainable("c", 0.75)};
  parameters[1].scope = UELU_SCOPE_LAYER;
  parameters[2].scope = UELU_SCOPE_CHANNEL;
  parameters[2].lower_bound = 0.1;
  std::vector<RoleFormula> roles;
  for (const auto& [role, count] : model.sites) {
    const std::string gate = role == UELU_ROLE_ATTENTION_GATE ? " * sigmoid(u)" : "";
    roles.push_back({role, formula::Parsed("c * tanh(a * z + b - mean(z))" + gate, parameters)});
  }
  return {testing::ShippedFormula("gelu"), roles};
}

TEST(Roles, HaveTheSameGradientsOnEveryBackEndWithEveryScope) {
  for (const ModelWithRoles& model : ModelsWithRoles()) {
    LayerLearner plain(model.make, FormulasWithEveryScope(model), testing::Reference(),
                       {.batch_size = 3}, 1);
    std::map<std::string, int> sites;
    for (const SiteState& site : plain.Sites()) ++sites[site.slot.role];
    EXPECT_THAT(sites, ::testing::IsSupersetOf(model.sites)) << model.name;
    const double loss = plain.Differentiate(model.batch).MeanLoss();
    for (const auto make_backend : {testing::Cpu, testing::Cuda}) {
      LayerLearner tuned(model.make, FormulasWithEveryScope(model), make_backend({}),
                         {.batch_size = 3}, 1);
      EXPECT_NEAR(tuned.Differentiate(model.batch).MeanLoss(), loss, 1e-5) << model.name;
      for (const WeightSpec& spec : plain.blueprint().weights()) {
        const Tensor expected = testing::GradientOf(plain, spec);
        EXPECT_LE((testing::GradientOf(tuned, spec) - expected).norm().item<double>(),
                  1e-4 * expected.norm().item<double>() + 1e-7)
            << model.name << " " << spec.name;
      }
    }
  }
}

TEST(Roles, LeaveEveryOtherWeightAsItWas) {
  for (const ModelWithRoles& model : ModelsWithRoles()) {
    const auto first_weights = [&](const Blueprint& formulas) {
      return LayerLearner(model.make, formulas, testing::Reference(), {}, 1).ExportModel().arrays;
    };
    const auto changed = first_weights(FormulasWithEveryScope(model));
    for (const auto& [name, array] : first_weights(testing::ShippedFormula("gelu")))
      EXPECT_EQ(changed.at(name).bytes, array.bytes) << model.name << " " << name;
  }
}

TEST(Roles, AGatesProjectionCountsInTheFlops) {
  const ModelWithRoles llama = ModelsWithRoles().at(1);
  const auto flops = [&](const char* name) {
    return LayerLearner(llama.make, testing::ShippedFormulas({name}), testing::Cpu(), {}, 1)
        .CountStepFlops(llama.batch);
  };
  EXPECT_EQ(flops("gated_attention") - flops("gelu"), 6 * 3 * 90 * 12 * 12);
  EXPECT_EQ(flops("dyt"), flops("gelu"));
}

struct NetWithRoles : torch::nn::Module {
  explicit NetWithRoles(toolkit::Context& context)
      : tokens(register_module("tokens", torch::nn::Embedding(9, 9))),
        activation(context.MakeActivation(9, -1)),
        gate(context.MakeFormula(UELU_ROLE_ATTENTION_GATE, 9, -1)) {}

  Tensor forward(const Tensor& ids) {
    const Tensor x = tokens(ids);
    return gate ? gate(at::cat({activation(x), x}, -1)) : activation(x);
  }

  torch::nn::Embedding tokens;
  toolkit::Activation activation;
  toolkit::Activation gate;
};

TEST(Roles, AModuleAsksForOneByNameAndGetsTheLogitsWithoutAsking) {
  const Batch batch{at::arange(12).remainder(9).view({3, 4}),
                    at::arange(12).remainder(5).view({3, 4})};
  Request request{.formula = testing::ShippedFormula("gelu"), .seed = 1};
  const auto make = [&] {
    return ModuleLearner(toolkit::MakeNetwork<NetWithRoles>, request, 9,
                         std::make_unique<FusedBackend>(), {.batch_size = 3});
  };
  const Tensor x =
      ToTensor(make().ExportModel().arrays.at("tokens.weight")).index({batch.inputs.flatten()});
  const auto loss_of = [&](const Tensor& logits) {
    return at::cross_entropy_loss(logits, batch.targets.flatten()).item<double>();
  };
  EXPECT_NEAR(make().Differentiate(batch).MeanLoss(), loss_of(at::gelu(x)), 1e-6);

  request.roles = {{UELU_ROLE_ATTENTION_GATE, testing::ShippedFormula("gated_attention")},
                   {UELU_ROLE_LOGITS, formula::Parsed("tanh(z)")}};
  EXPECT_NEAR(make().Differentiate(batch).MeanLoss(), loss_of((at::gelu(x) * x.sigmoid()).tanh()),
              1e-6);

  request.roles = {{UELU_ROLE_NORM, testing::ShippedFormula("dyt")}};
  EXPECT_THAT(make, ::testing::ThrowsMessage<BadInput>(
                        ::testing::HasSubstr("never asks for its norm formula")));
}

TEST(Roles, TheResNetHasANormFormulaInPlaceOfEachBatchNorm) {
  const Request request{.settings = With(resnet::ResNetSettings(), {{"blocks", 1}, {"width", 4}}),
                        .formula = testing::ShippedFormula("relu"),
                        .roles = {{UELU_ROLE_NORM, testing::ShippedFormula("dyt")}}};
  ModuleLearner learner(toolkit::MakeNetwork<resnet::ResNet>, request, 5,
                        std::make_unique<FusedBackend>(), {.batch_size = 2});
  learner.Differentiate(ModelsWithRoles().back().batch);
  learner.Step(0.01);
  const weights::File file = learner.ExportModel();
  EXPECT_TRUE(file.arrays.contains("stem.1.bias"));
  EXPECT_FALSE(file.arrays.contains("stem.1.running_mean"));
  for (int site = 0; site < 7; ++site)
    EXPECT_NE(
        ToTensor(file.arrays.at("norm_sites." + std::to_string(site) + ".alpha")).item<float>(),
        0.5F);
}

}  // namespace
}  // namespace uelu::experiments
