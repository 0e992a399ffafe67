// The launches and bytes of one training step at full size, counted on the mock device.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "plugins/experiments/models/models.hpp"
#include "plugins/experiments/tasks/tasks.hpp"
#include "sdk/base/process.hpp"
#include "tests/plugins/experiments/sizes.hpp"
#include "tests/sdk/formula/formulas.hpp"
#include "tests/sdk/train/backends/cuda/gpus.hpp"
#include "tests/sdk/train/backends/cuda/mock_device.hpp"
#include "tests/sdk/train/learners.hpp"
#include "tests/support/places.hpp"

namespace uelu::experiments {
namespace {

using testing::mock::Counts;

Settings SettingsOf(const std::vector<std::vector<Setting>>& parts, const Sizes& sizes) {
  std::vector<Setting> declared;
  for (const auto& part : parts) declared.insert(declared.end(), part.begin(), part.end());
  Settings settings = Settings::Defaults(declared);
  for (const auto& [name, value] : sizes) settings.Set(Value::Integer(name, value));
  settings.Set(Value::Text("dataset", "synthetic"));
  return settings;
}

// A model of tests/bench/training/models.toml and its task, on synthetic data.
struct CountedModel {
  explicit CountedModel(const std::string& name) : name(name) {
    Request request{.data_dir = dir / "data", .device = "cpu", .seed = 1};
    if (name == "mixer") {
      request.settings = SettingsOf(
          {MixerSettings(), ImageTaskSettings(), data::ImageDataSettings()}, {{"val_size", 128}});
      make = MixerOf(request.settings);
      task = MakeImageTask(
          request.settings,
          std::make_shared<data::ImageData>(OrThrow(data::LoadImages(request, recording.host()))),
          1);
      return;
    }
    request.settings =
        name == "shakespeare"
            ? SettingsOf({GptSettings(), TextTaskSettings(), data::TokenDataSettings()}, {})
            : SettingsOf({LlamaSettings(), LlamaTaskSettings(), data::TokenDataSettings()},
                         {{"n_layer", 6},
                          {"n_head", 6},
                          {"n_embd", 384},
                          {"block_size", 256},
                          {"batch_size", 64}});
    const auto tokens =
        std::make_shared<data::TokenData>(OrThrow(data::LoadTokens(request, recording.host())));
    make = name == "shakespeare" ? GptOf(request.settings, tokens->vocabulary)
                                 : LlamaOf(request.settings, 8000);
    task = MakeTextTask(request.settings, tokens, 1);
  }

  Counts Step(const std::string& activation, const Formula& formula, bool bf16) const {
    const testing::mock::OnlyCounting quickly;
    train::Recipe recipe = task->recipe();
    recipe.is_initialised = [](const train::WeightSpec&) { return false; };
    train::LayerLearner learner(
        make, formula,
        std::make_unique<train::CudaBackend>(train::BackendOptions{.bf16 = bf16},
                                             testing::CountingGpu(), /*replays=*/false),
        recipe, 1);
    task->MoveDataToDevice(learner.backend());
    // The first step also sends what later ones reuse. One sample is enough for that.
    const train::Batch first = task->TrainingBatch(1);
    learner.Train({first.inputs.narrow(0, 0, 1), first.targets.narrow(0, 0, 1)}, 0);
    testing::mock::TakeCounts();
    learner.Train(task->TrainingBatch(2), 0);
    const Counts counts = testing::mock::TakeCounts();
    std::cout << name << ", " << activation << ", " << (bf16 ? "bf16" : "float32") << ": "
              << counts.launches << " launches, " << counts.bytes << " bytes\n";
    return counts;
  }

  std::string name;
  testing::ScratchDir dir;
  testing::RecordingHost recording;
  train::ModelMaker make;
  std::unique_ptr<train::Task> task;
};

// The bound is half of what the step with GELU moved when bf16 rounded only each product's factors.
// That was counted at commit e795848, whose mock device already counts as this one does.
TEST(GpuStep, OfTheLlamaInBf16MovesUnder15GbAndWaitsForNothing) {
  UELU_SKIP_ON_A_REAL_GPU();
  const CountedModel llama("llama_tinystories");
  for (const char* activation : {"gelu", "swiglu", "xielu"}) {
    const Counts counts = llama.Step(activation, testing::ShippedFormula(activation), true);
    EXPECT_EQ(counts.waits, 0);
    EXPECT_LE(counts.bytes, 29'941'103'511 / 2);
  }
}

// Each formula is held to PyTorch's cheapest, GELU. See docs/contributing/cuda-backend.md.
TEST(GpuStep, WaitsForNothingAndKeepsItsShareOfEagerPyTorchsBytes) {
  UELU_SKIP_ON_A_REAL_GPU();
  UELU_SKIP_WITHOUT_PYTHON();
  const ProgramOutput script = OrThrow(RunProgram(
      {testing::OraclePython(), {(testing::SourceDir() / "tests/oracle/traffic.py").string()}}));
  ASSERT_TRUE(script.exit.ok()) << script.err;
  const nlohmann::json eager = nlohmann::json::parse(script.out);
  const std::map<std::string, Formula> formulas = {
      {"tuelu", testing::ShippedFormula("tuelu")},
      {"polynorm", testing::ShippedFormula("polynorm")},
      {"swiglu", testing::ShippedFormula("swiglu")},
      {"gated, reducing and by channel",
       formula::Parsed("a * z * sigmoid(b * z) * u * rsqrt(mean(u * u) + 1)",
                       {{"a", UELU_PARAMETER_TRAINABLE, 1, 0, {}, 0, UELU_SCOPE_CHANNEL},
                        {"b", UELU_PARAMETER_TRAINABLE, 1, 0, {}, 0, UELU_SCOPE_CHANNEL}})}};
  struct Most {
    const char* name;
    double float32_share, bf16_share;
    int launches;
  };
  // The GPT drops attention's weights, so we store its scores, and PyTorch does not.
  for (const auto& [name, float32_share, bf16_share, launches] :
       {Most{"shakespeare", 1.38, 1.25, 200}, Most{"mixer", 0.78, 0.78, 220},
        Most{"llama_tinystories", 0.73, 0.67, 270}}) {
    const CountedModel model(name);
    for (const bool bf16 : {false, true}) {
      const nlohmann::json& theirs = eager.at(name).at(bf16 ? "bf16" : "float32");
      std::cout << name << ", eager PyTorch, " << (bf16 ? "bf16: " : "float32: ") << theirs << "\n";
      for (const auto& [activation, formula] : formulas) {
        const Counts ours = model.Step(activation, formula, bf16);
        EXPECT_EQ(ours.waits, 0);
        EXPECT_LE(ours.bytes,
                  (bf16 ? bf16_share : float32_share) * theirs.at("bytes").get<double>());
        EXPECT_LT(ours.launches, launches);
      }
    }
  }
}

}  // namespace
}  // namespace uelu::experiments
