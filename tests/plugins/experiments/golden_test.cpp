// Ten steps of each model with each activation, against the Python study's own.
#include <absl/strings/str_split.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <string>
#include <tuple>

#include "plugins/experiments/models/models.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"
#include "sdk/train/learners/checkpoint.hpp"
#include "sdk/train/probes/parameter_rows.hpp"
#include "tests/plugins/experiments/sizes.hpp"
#include "tests/sdk/formula/formulas.hpp"
#include "tests/sdk/train/backends/cuda/gpus.hpp"
#include "tests/sdk/train/learners.hpp"
#include "tests/support/instruction_sets.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/places.hpp"

namespace uelu::experiments {
namespace {

using namespace train;
using nlohmann::json;

constexpr double kTolerance = 1e-5;

const json& Trajectories() {
  static const json trajectories =
      json::parse(OrThrow(ReadFile(testing::SourceDir() / "tests/golden/trajectories.json")));
  return trajectories;
}

ModelMaker GoldenModel(const std::string& name) {
  Settings settings{{Value::Number("dropout", 0), Value::Bool("match_parameters", false),
                     Value::Text("init", "standard"), Value::Bool("qk_norm", false),
                     Value::Integer("patch_size", 0)}};
  for (const auto& [key, value] : Trajectories()[name]["settings"].items()) {
    if (value.is_number_integer()) settings.Set(Value::Integer(key, value));
  }
  if (name == "gpt") return GptOf(settings, settings.Integer("vocab_size"));
  return name == "vit" ? VitOf(settings) : MixerOf(settings);
}

Formula GoldenFormula(const std::string& model, const std::string& name) {
  Formula formula = testing::ShippedFormula(name == "uelu3" ? "uelu" : name);
  if (name == "uelu3") formula.parameters[0].value = 3;
  if (name == "dgelu") formula.parameters[0].value = 0.625;
  // At this trajectory's fourth step a preactivation lies 4.6e-7 below -beta, where the slope
  // jumps. float32 cannot tell: PyTorch too lands on either side, with the order of the batch's
  // samples. Starting beta lower by a third of the tolerance puts it on float64's side.
  if (model == "gpt" && name == "tuelu") formula.parameters[0].value -= 3e-6;
  return formula;
}

// Loads the file's weights, and returns its batch.
Batch LoadGolden(const std::string& model, LayerLearner& learner) {
  const weights::File file =
      OrThrow(weights::Read(testing::SourceDir() / "tests/golden" / (model + ".safetensors")));
  for (const WeightSpec& spec : learner.blueprint().weights()) {
    if (spec.name == "raw_uelu_beta") continue;
    View(learner.state().weights, spec).copy_(ToTensor(file.arrays.at(spec.name)));
  }
  return {ToTensor(file.arrays.at("batch.input")), ToTensor(file.arrays.at("batch.target"))};
}

void ExpectTrajectory(const std::string& model, const std::string& activation,
                      std::unique_ptr<Backend> backend,
                      const std::vector<RoleFormula>& roles = {}) {
  const json& expected = Trajectories()[model]["activations"][activation];
  const bool text = model == "gpt";
  LayerLearner learner(GoldenModel(model), {GoldenFormula(model, activation), roles},
                       std::move(backend),
                       {.batch_size = 5,
                        .weight_decay = 0.1,
                        .max_gradient_norm = text ? 1.0 : 0,
                        .label_smoothing = text ? 0 : 0.1},
                       1);
  const Batch batch = LoadGolden(model, learner);
  ASSERT_EQ(learner.blueprint().weights().size(), expected["first_gradient_norms"].size());
  ASSERT_EQ(expected["losses"].size(), 10);

  for (const double loss : expected["losses"]) {
    if (learner.steps() > 0) {  // as the loop does it, which on a GPU is by a graph
      std::vector<StepResult> results = learner.Train(batch, 3e-3);
      if (results.empty()) results = learner.Await();
      EXPECT_NEAR(results.at(0).score.MeanLoss(), loss, kTolerance * loss);
      continue;
    }
    EXPECT_NEAR(learner.Differentiate(batch).MeanLoss(), loss, kTolerance * loss);
    for (const WeightSpec& spec : learner.blueprint().weights()) {
      // The floor is float32's rounding, for the gradients that are exactly zero in theory.
      const double norm = expected["first_gradient_norms"].at(spec.name);
      EXPECT_NEAR(testing::GradientOf(learner, spec).norm().item<double>(), norm,
                  kTolerance * norm + 1e-7)
          << spec.name;
    }
    learner.Step(3e-3);
  }
  if (!expected["final_beta"].is_null()) {
    EXPECT_NEAR(TrainedParameters(learner).at(0).second, expected["final_beta"], kTolerance);
  }
}

// A model's own norm, written as a formula, and formulas that change nothing.
std::vector<RoleFormula> RolesAsTheyAre(const std::string& model) {
  std::vector<RoleFormula> roles = {
      {UELU_ROLE_NORM, formula::Parsed("d = z - mean(z); d / sqrt(mean(d * d) + 1e-5)")},
      {UELU_ROLE_LOGITS, formula::Parsed("z")}};
  if (model != "mixer") roles.push_back({UELU_ROLE_ATTENTION_GATE, formula::Parsed("z")});
  return roles;
}

TEST(Roles, LeaveEachModelsTrajectoryAsItIsIfTheirFormulasAreWhatItHad) {
  for (const char* model : {"mixer", "vit", "gpt"}) {
    for (const auto make_backend : {testing::Reference, testing::Cpu, testing::Cuda})
      ExpectTrajectory(model, "gelu", make_backend({.threads = 2}), RolesAsTheyAre(model));
  }
}

TEST(Llama, TrainsAsHuggingFacesDoesFromItsFileWithEachPublishedChange) {
  UELU_SKIP_WITHOUT_PYTHON();
  const testing::ScratchDir dir;
  const json cases = json::parse(testing::AskOracle(
      "llama.py", {dir.path(), "swiglu", "swiglu+grouped", "swiglu+dyt", "swiglu+derf",
                   "swiglu+gated_attention", "swiglu+soft_cap", "statistical_top_k",
                   "statistical_top_k+derf+gated_attention+soft_cap"}));
  ASSERT_EQ(cases.size(), 8);
  // The cap adds no weight that could be missed, so its effect must be large enough to see.
  EXPECT_GT(std::abs(cases["swiglu"][0].get<double>() - cases["swiglu+soft_cap"][0].get<double>()),
            10 * kTolerance);
  Settings settings = With(LlamaSettings(), {{"block_size", 19}});
  settings.Set(Value::Bool("match_parameters", false));
  for (const auto& [name, losses] : cases.items()) {
    ASSERT_EQ(losses.size(), 10);
    const ModelMaker model = DecoderOf(OrThrow(huggingface::ParseConfig(Json::parse(
                                           OrThrow(ReadFile(dir / name / "config.json"))))),
                                       settings);
    std::vector<std::string> formulas = absl::StrSplit(name, '+');
    std::erase(formulas, "grouped");
    const weights::File batch = OrThrow(weights::Read(dir / name / "batch.safetensors"));
    for (const auto make_backend : {testing::Reference, testing::Cpu, testing::Cuda}) {
      LayerLearner learner(model, testing::ShippedFormulas(formulas), make_backend({.threads = 2}),
                           {.batch_size = 5, .weight_decay = 0.1, .max_gradient_norm = 1}, 1);
      OrThrow(learner.ImportModel(OrThrow(weights::Read(dir / name / "model.safetensors"))));
      for (const double loss : losses) {
        const Score score = learner.Differentiate(
            {ToTensor(batch.arrays.at("input")), ToTensor(batch.arrays.at("target"))});
        EXPECT_NEAR(score.MeanLoss(), loss, kTolerance)
            << name << " on " << learner.backend().Describe();
        learner.Step(3e-3);
      }
    }
  }
}

using Golden = ::testing::TestWithParam<std::tuple<std::string, std::string>>;

TEST_P(Golden, ReferenceBackendMatches) {
  ExpectTrajectory(std::get<0>(GetParam()), std::get<1>(GetParam()), testing::Reference());
}

TEST_P(Golden, CudaBackendMatches) {
  ExpectTrajectory(std::get<0>(GetParam()), std::get<1>(GetParam()), testing::Cuda());
}

TEST_P(Golden, CpuBackendMatches) {
  testing::ForEachInstructionSet([] {
    ExpectTrajectory(std::get<0>(GetParam()), std::get<1>(GetParam()),
                     testing::Cpu({.threads = 2}));
  });
}

INSTANTIATE_TEST_SUITE_P(, Golden,
                         ::testing::Combine(::testing::Values("mixer", "vit", "gpt"),
                                            ::testing::Values("relu", "silu", "gelu", "dgelu",
                                                              "uelu", "uelu3", "tuelu")),
                         [](const auto& test) {
                           return std::get<0>(test.param) + "_" + std::get<1>(test.param);
                         });

}  // namespace
}  // namespace uelu::experiments
