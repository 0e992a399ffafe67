// Whole runs on the CUDA back end.
#include <gmock/gmock.h>

#include <set>

#include "plugins/experiments/models/models.hpp"
#include "plugins/experiments/resnet/resnet.hpp"
#include "plugins/experiments/tasks/tasks.hpp"
#include "plugins/experiments/toolkit/module_learner.hpp"
#include "sdk/base/files.hpp"
#include "sdk/train/loop/experiment.hpp"
#include "sdk/train/loop/loop.hpp"
#include "tests/plugins/experiments/sizes.hpp"
#include "tests/sdk/formula/formulas.hpp"
#include "tests/sdk/train/backends/cuda/gpus.hpp"
#include "tests/sdk/train/backends/cuda/mock_device.hpp"
#include "tests/sdk/train/learners.hpp"
#include "tests/support/places.hpp"

namespace uelu::experiments {
namespace {

using namespace train;
using ::testing::DoubleNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;

// One model on synthetic data, at its default sizes until Shrink.
struct DeviceRun {
  explicit DeviceRun(std::string name, const char* activation = "tuelu") : model(std::move(name)) {
    std::vector<Setting> declared = model == "gpt"     ? GptSettings()
                                    : model == "mixer" ? MixerSettings()
                                                       : resnet::ResNetSettings();
    for (const auto& more : {model == "gpt" ? TextTaskSettings() : ImageTaskSettings(),
                             model == "gpt" ? data::TokenDataSettings() : data::ImageDataSettings(),
                             BackendSettings(), LoopSettings()})
      declared.insert(declared.end(), more.begin(), more.end());
    request = {.settings = Settings::Defaults(declared),
               .data_dir = dir / "data",
               .device = "cpu",
               .formula = testing::ShippedFormula(activation),
               .seed = 1,
               .path = dir.path()};
    request.settings.Set(Value::Text("dataset", "synthetic"));
  }

  // An epoch of the images ends in a short batch.
  DeviceRun& Shrink() {
    const Sizes sizes = {
        {"batch_size", 3},     {"region_batches", 1},   {"max_iters", 12}, {"eval_interval", 5},
        {"eval_iters", 1},     {"warmup_iters", 2},     {"block_size", 9}, {"n_layer", 1},
        {"n_head", 2},         {"n_embd", 12},          {"epochs", 2},     {"train_size", 14},
        {"val_size", 4},       {"test_size", 4},        {"depth", 1},      {"hidden_dim", 8},
        {"tokens_mlp_dim", 8}, {"channels_mlp_dim", 8}, {"blocks", 1},     {"width", 4}};
    for (const auto& [name, value] : sizes) request.settings.Set(Value::Integer(name, value));
    const double dropout = model == "mixer" ? 0 : 0.1;  // so that its token MLP is one kernel
    for (const auto& [name, value] :
         {std::pair{"lr", 3e-3}, {"dropout", dropout}, {"train_fraction", 0.998}})
      request.settings.Set(Value::Number(name, value));
    return *this;
  }

  DeviceRun& UseModernRecipe() {
    for (const Value& value : {Value::Text("optimizer", "muon"), Value::Text("schedule", "wsd"),
                               Value::Text("init", "fan_in"), Value::Bool("qk_norm", true),
                               Value::Number("beta2", 0.95), Value::Text("sampling", "shuffled")})
      request.settings.Set(value);
    return *this;
  }

  Components Make(const Request& asked, const Host& asker) const {
    Components components;
    components.passed_checks = passed_checks;
    if (model == "gpt") {
      data::TokenData tokens = OrThrow(data::LoadTokens(asked, asker));
      components.make_model = GptOf(asked.settings, tokens.vocabulary);
      components.task =
          MakeTextTask(asked.settings, std::make_shared<data::TokenData>(std::move(tokens)), 1);
    } else {
      components.task = MakeImageTask(
          asked.settings,
          std::make_shared<data::ImageData>(OrThrow(data::LoadImages(asked, asker))), 1);
    }
    if (model == "mixer") components.make_model = MixerOf(asked.settings);
    if (model == "resnet") {
      components.make_learner = [](const Request& asked, std::unique_ptr<Backend> backend,
                                   const Recipe& recipe) {
        return std::make_unique<ModuleLearner>(toolkit::MakeNetwork<resnet::ResNet>, asked,
                                               data::kImageClasses, std::move(backend), recipe);
      };
    }
    if (!on_gpu) return components;
    components.choose_backend = [this](const Request& chosen,
                                       bool of_our_layers) -> std::unique_ptr<Backend> {
      const std::string kernels = chosen.settings.Text("kernels");
      if (kernels == "plain")
        return std::make_unique<ReferenceBackend>(BackendOptions{}, testing::TestGpu()->device());
      return std::make_unique<CudaBackend>(BackendOptions{}, testing::TestGpu(faults),
                                           of_our_layers && kernels == "tuned");
    };
    return components;
  }

  DeviceRun& Train() { return Call(train::Run); }
  DeviceRun& Score(const DeviceRun& other) {
    request.path = other.dir / "best.safetensors";
    return Call(train::Evaluate);
  }
  DeviceRun& Call(decltype(train::Run)* call) {
    recording.tables.clear();
    call(std::bind_front(&DeviceRun::Make, this), request, recording.host());
    return *this;
  }
  DeviceRun& OnCpu() {
    on_gpu = false;
    return *this;
  }
  void StopAfter(int pauses) {
    recording.should_stop = [pauses]() mutable { return --pauses < 0; };
  }

  // Without the times.
  std::vector<double> Numbers(const char* name) const {
    const Table& table = recording.tables.at(name);
    std::vector<double> numbers;
    for (std::size_t i = 0; i < table.values.size(); ++i) {
      const std::string& column = table.columns[i % table.columns.size()];
      if (!column.ends_with("seconds") && !column.ends_with("ppl") &&
          !column.ends_with("perplexity") && std::isfinite(table.values[i]))
        numbers.push_back(table.values[i]);
    }
    return numbers;
  }
  std::string Weights() const { return OrThrow(ReadFile(dir / "best.safetensors")); }

  std::string model;
  testing::ScratchDir dir;
  testing::RecordingHost recording;
  Request request;
  bool on_gpu = true;
  testing::GpuFaults faults;
  PassedChecks* passed_checks = nullptr;
};

using OnGpu = ::testing::TestWithParam<std::string>;
INSTANTIATE_TEST_SUITE_P(, OnGpu, ::testing::Values("gpt", "mixer", "resnet"),
                         [](const auto& test) { return test.param; });

TEST_P(OnGpu, ARunHasTheCpusResultsWhereverItsDataIs) {
  DeviceRun cpu(GetParam(), "acon_c");
  cpu.Shrink().OnCpu().Train();
  for (const bool is_full : {false, true}) {
    DeviceRun gpu(GetParam(), "acon_c");
    gpu.faults.is_full = is_full;
    gpu.Shrink().Train();
    EXPECT_EQ(gpu.recording.facts["self_check"], "passed");
    EXPECT_NE(gpu.recording.facts["device"], "cpu");
    for (const char* table :
         {UELU_TABLE_CURVE, UELU_TABLE_FINAL, UELU_TABLE_HISTOGRAM, UELU_TABLE_DIAGNOSTICS})
      EXPECT_THAT(gpu.Numbers(table), Pointwise(DoubleNear(2e-3), cpu.Numbers(table))) << table;
  }
}

TEST_P(OnGpu, ARunRepeatsAndResumesToTheBit) {
  DeviceRun whole(GetParam()), again(GetParam()), broken(GetParam());
  whole.Shrink().Train();
  again.request.settings.Set(Value::Text("kernels", "eager"));
  EXPECT_TRUE(again.Shrink().Train().Weights() == whole.Weights());
  broken.Shrink();
  for (const int pauses : {2, 8}) {
    broken.StopAfter(pauses);
    EXPECT_THROW(broken.Train(), Interrupted);
  }
  broken.StopAfter(1000);
  EXPECT_TRUE(broken.Train().Weights() == whole.Weights());
  EXPECT_EQ(broken.Numbers(UELU_TABLE_CURVE), whole.Numbers(UELU_TABLE_CURVE));
}

TEST_P(OnGpu, ARunWithMuonPassesItsCheckHasTheCpusResultsAndResumesToTheBit) {
  DeviceRun cpu(GetParam(), "silu"), whole(GetParam(), "silu"), broken(GetParam(), "silu");
  cpu.Shrink().UseModernRecipe().OnCpu().Train();
  whole.Shrink().UseModernRecipe().Train();
  EXPECT_EQ(whole.recording.facts["self_check"], "passed");
  EXPECT_THAT(whole.Numbers(UELU_TABLE_CURVE),
              Pointwise(DoubleNear(2e-3), cpu.Numbers(UELU_TABLE_CURVE)));
  broken.Shrink().UseModernRecipe().StopAfter(8);
  EXPECT_THROW(broken.Train(), Interrupted);
  broken.StopAfter(1000);
  EXPECT_TRUE(broken.Train().Weights() == whole.Weights());
}

TEST_P(OnGpu, CheckpointsMoveToAndFromTheCpu) {
  DeviceRun cpu(GetParam(), "silu"), moved(GetParam(), "silu"), here(GetParam(), "silu"),
      there(GetParam(), "silu");
  cpu.Shrink().OnCpu().Train();
  moved.Shrink();
  for (const bool on_gpu : {false, true}) {
    moved.on_gpu = on_gpu;
    moved.StopAfter(5);
    EXPECT_THROW(moved.Train(), Interrupted);
  }
  moved.StopAfter(1000);
  EXPECT_THAT(moved.OnCpu().Train().Numbers(UELU_TABLE_CURVE),
              Pointwise(DoubleNear(2e-3), cpu.Numbers(UELU_TABLE_CURVE)));
  EXPECT_THAT(moved.recording.notices, ::testing::IsEmpty());
  EXPECT_THAT(
      there.Shrink().Score(cpu).Numbers(UELU_TABLE_FINAL),
      Pointwise(DoubleNear(1e-5), here.Shrink().OnCpu().Score(cpu).Numbers(UELU_TABLE_FINAL)));
}

TEST(GpuRun, ALossThatIsNotFiniteIsCaughtAtItsStep) {
  std::vector<std::string> messages;
  for (const bool on_gpu : {false, true}) {
    DeviceRun run("gpt");
    run.on_gpu = on_gpu;
    // It goes below zero in the seventh step, when the steps are being replayed.
    run.request.formula = formula::Parsed("z * sqrt(k)", {{"k", UELU_PARAMETER_SCHEDULED, 1, -1}});
    try {
      run.Shrink().Train();
    } catch (const Diverged& error) {
      messages.emplace_back(error.what());
    }
  }
  ASSERT_EQ(messages.size(), 2);
  for (const std::string& message : messages)
    EXPECT_THAT(message, ::testing::AllOf(HasSubstr("at step 7"), HasSubstr("sqrt")));
}

TEST(GpuRun, AWrongKernelGivesWayToThePlainOnes) {
  DeviceRun cpu("gpt"), gpu("gpt");
  gpu.faults.edit_source = [](const std::string& source) {
    return "#define expf(x) expf(1.5f * (x))\n" + source;
  };
  EXPECT_THAT(gpu.Shrink().Train().Numbers(UELU_TABLE_CURVE),
              Pointwise(DoubleNear(1e-4), cpu.Shrink().OnCpu().Train().Numbers(UELU_TABLE_CURVE)));
  EXPECT_EQ(gpu.recording.facts["kernels"], "plain");
  EXPECT_EQ(gpu.recording.notices.size(), 2);
}

TEST(GpuRun, ACaptureThatFailsAfterTheCheckGivesWayToEagerLaunches) {
  DeviceRun replayed("gpt"), broken("gpt");
  int captures = 0;
  broken.faults.before_capture_ends = [&] { TORCH_CHECK(++captures == 1, "it was invalidated"); };
  EXPECT_TRUE(broken.Shrink().Train().Weights() == replayed.Shrink().Train().Weights());
  EXPECT_EQ(broken.Numbers(UELU_TABLE_CURVE), replayed.Numbers(UELU_TABLE_CURVE));
  EXPECT_EQ(captures, 2);
  EXPECT_THAT(broken.recording.notices, ::testing::ElementsAre(HasSubstr("it was invalidated")));
  EXPECT_THAT(broken.recording.facts["kernels"], ::testing::StartsWith("eager"));
  EXPECT_THAT(broken.recording.facts["self_check"], HasSubstr("could not be captured"));
}

// A real GPU would fail this if a graph's cuBLAS workspace were freed with another graph.
TEST(GpuRun, AGraphOutlivesThoseOfAnotherRun) {
  DeviceRun alone("gpt"), interrupted("gpt");
  int pauses = 0;
  interrupted.recording.should_stop = [&pauses] {
    if (++pauses == 5) DeviceRun("gpt").Shrink().Train();
    return false;
  };
  EXPECT_TRUE(interrupted.Shrink().Train().Weights() == alone.Shrink().Train().Weights());
  EXPECT_GT(pauses, 5);
}

// LibTorch's choice of algorithm, and the turns that a warp or a block takes, follow from these.
TEST_P(OnGpu, TheCheckLaunchesEveryKernelOfAStepAtItsRealSize) {
  DeviceRun run(GetParam());
  run.Shrink().request.settings.Set(Value::Integer("batch_size", 7));
  std::set<std::string> checked, trained;
  run.faults.on_launch = [&](const char* kernel, const cuda::Grid& grid) {
    const bool is_checking = !run.recording.facts.contains("self_check");
    if (!is_checking && run.recording.progress["training"] > 0) return;  // only the first step
    (is_checking ? checked : trained)
        .insert(absl::StrCat(kernel, " ", grid.shape.rows, " ", grid.blocks));
  };
  run.Train();
  EXPECT_THAT(trained, ::testing::Not(::testing::IsEmpty()));
  EXPECT_THAT(checked, ::testing::IsSupersetOf(trained));
  EXPECT_EQ(run.recording.facts.contains("own_products"), GetParam() == "mixer");
}

TEST(GpuRun, APassedCheckHoldsForOtherSeedsButNotForOtherFormulas) {
  PassedChecks passed;
  const auto count_compilations = [&passed](const char* activation, std::int64_t seed) {
    DeviceRun run("gpt", activation);
    int compilations = 0;
    run.faults.edit_source = [&compilations](const std::string& source) {
      ++compilations;
      return source;
    };
    run.passed_checks = &passed;
    run.request.seed = seed;
    EXPECT_EQ(run.Shrink().Train().recording.facts["self_check"], "passed");
    return compilations;
  };
  const int with_check = count_compilations("tuelu", 1);
  EXPECT_LT(count_compilations("tuelu", 2), with_check);
  EXPECT_EQ(count_compilations("uelu", 2), with_check);
}

TEST(GpuRun, AModelThatDoesNotFitFailsWithThatCause) {
  DeviceRun run("gpt");
  run.faults.edit_source = [](const std::string&) -> std::string {
    C10_THROW_ERROR(OutOfMemoryError, "out of memory");
  };
  EXPECT_THAT([&] { run.Shrink().Train(); }, ::testing::ThrowsMessage<std::runtime_error>(
                                                 HasSubstr("does not fit in the GPU's memory")));
}

TEST_P(OnGpu, BatchesAreTheCpus) {
  DeviceRun run(GetParam());
  const Components here = run.Shrink().Make(run.request, run.recording.host()),
                   there = run.Make(run.request, run.recording.host());
  const LayerLearner opened(MixerOf(With(MixerSettings(), {{"depth", 1}})), run.request.formula,
                            testing::Cuda(), {}, 1);
  ASSERT_TRUE(there.task->MoveDataToDevice(opened.backend()));
  for (std::int64_t step = 1; step <= here.task->steps(); ++step) {
    const Batch expected = here.task->TrainingBatch(step), actual = there.task->TrainingBatch(step);
    EXPECT_FALSE(actual.inputs.is_cpu());
    EXPECT_TRUE(actual.inputs.cpu().equal(expected.inputs) &&
                actual.targets.cpu().equal(expected.targets))
        << step;
  }
  const Batch validation = there.task->ProbeBatches().make(0);
  EXPECT_EQ(validation.inputs.is_cpu(), GetParam() == "gpt");
  EXPECT_TRUE(validation.inputs.cpu().equal(here.task->ProbeBatches().make(0).inputs));
}

TEST(GpuRun, BatchesOfOwnImagesAreTheCpus) {
  const auto images = std::make_shared<data::ImageData>();
  images->folder_name = "own";
  images->side = 20;
  images->statistics = {{0.1F, 0.5F, 0.9F}, {0.3F, 0.2F, 0.1F}, {25, 127, 230}};
  images->train.labels.resize(30);
  for (int i = 0; i < 30 * images->BytesOfAnImage(); ++i) images->train.pixels.push_back(i % 251);
  const Settings settings = With(ImageTaskSettings(), {});
  const auto here = MakeImageTask(settings, images, 1), there = MakeImageTask(settings, images, 1);
  const LayerLearner opened(MixerOf(With(MixerSettings(), {{"depth", 1}})),
                            testing::ShippedFormula("tuelu"), testing::Cuda(), {}, 1);
  ASSERT_TRUE(there->MoveDataToDevice(opened.backend()));
  EXPECT_TRUE(there->TrainingBatch(1).inputs.cpu().equal(here->TrainingBatch(1).inputs));
}

TEST(GpuStep, IsReplayedWithoutAWaitWhereverItsDataIs) {
  UELU_SKIP_ON_A_REAL_GPU();
  for (const auto& [modern, streams] : {std::pair{false, false}, {true, false}, {true, true}}) {
    DeviceRun run("gpt");
    if (modern) run.UseModernRecipe();
    const Components components = run.Shrink().Make(run.request, run.recording.host());
    LayerLearner learner(components.make_model, run.request.formula, testing::Cuda(),
                         components.task->recipe(), 1);
    if (!streams) components.task->MoveDataToDevice(learner.backend());
    testing::mock::TakeCounts();
    for (std::int64_t step = 1; step <= 12; ++step)
      learner.Train(components.task->TrainingBatch(step), 1e-3);
    const testing::mock::Counts counts = testing::mock::TakeCounts();
    EXPECT_EQ(counts.replays, 10);
    EXPECT_EQ(counts.waits, 0);
  }
}

}  // namespace
}  // namespace uelu::experiments
