// What NVRTC makes of the kernels. With no GPU to time them on, their machine code must show that
// they can reach the memory's speed.
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <absl/strings/substitute.h>
#include <gmock/gmock.h>

#include "sdk/base/process.hpp"
#include "sdk/formula/graph/check.hpp"
#include "sdk/train/backends/cuda/nvrtc.hpp"
#include "sdk/train/backends/cuda/sources.hpp"
#include "tests/sdk/formula/formulas.hpp"
#include "tests/sdk/train/backends/cuda/gpus.hpp"
#include "tests/sdk/train/learners.hpp"
#include "tests/support/places.hpp"

#define UELU_SKIP_WITHOUT_NVRTC()                                                                  \
  if (std::getenv("UELU_NVRTC") == nullptr && absl::IsNotFound(CompileWithNvrtc("", 90).status())) \
  GTEST_SKIP() << "there is no NVRTC"

#define UELU_SKIP_WITHOUT_NVDISASM() \
  UELU_SKIP_WITHOUT_NVRTC();         \
  if (FindProgram("nvdisasm").empty()) GTEST_SKIP() << "there is no nvdisasm"

namespace uelu::cuda {
namespace {

using formula::CudaKernels;
using formula::CudaKernelsOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(Nvrtc, CompilesEveryActivation) {
  UELU_SKIP_WITHOUT_NVRTC();
  for (const auto& [name, activation] : testing::ShippedActivations())
    EXPECT_EQ(CompileWithNvrtc(CudaKernelsOf(activation.formula).source, 90).status(),
              absl::OkStatus())
        << name;
  EXPECT_THAT(CompileWithNvrtc("oops", 90).status().message(), HasSubstr("uelu.cu(1)"));
}

// The driver copies these structs byte for byte. NVRTC has no offsetof, but padding shows in a
// size.
TEST(Nvrtc, LaysOutTheArgumentsAsTheHostDoes) {
  UELU_SKIP_WITHOUT_NVRTC();
#define UELU_SIZE_OF(name) std::pair{#name, sizeof(name)}
  std::string source = HistogramSource().Text();
  for (const auto& [name, size] :
       {UELU_SIZE_OF(Shape), UELU_SIZE_OF(Matrix), UELU_SIZE_OF(ActivationArguments),
        UELU_SIZE_OF(DropoutArguments), UELU_SIZE_OF(SoftmaxArguments),
        UELU_SIZE_OF(HeadsArguments), UELU_SIZE_OF(NormArguments),
        UELU_SIZE_OF(ColumnSumsArguments), UELU_SIZE_OF(CrossEntropyArguments),
        UELU_SIZE_OF(GatherArguments), UELU_SIZE_OF(AdamWArguments), UELU_SIZE_OF(MuonArguments),
        UELU_SIZE_OF(HistogramArguments), UELU_SIZE_OF(MlpArguments)})
    absl::SubstituteAndAppend(&source, "static_assert(sizeof(uelu::cuda::$0) == $1);\n", name,
                              size);
  EXPECT_EQ(CompileWithNvrtc(source, 90).status(), absl::OkStatus());
}

TEST(Nvrtc, ANarrowMlpIsTheWidestThatFitsInSharedMemory) {
  UELU_SKIP_WITHOUT_NVRTC();
  const CudaKernels square = CudaKernelsOf(formula::Parsed("z * z"));
  MlpShape shape{32, 4, false};
  while (MlpShape{shape.width, shape.hidden + 4, false}.IsNarrow()) shape.hidden += 4;
  for (const int capability : {75, 120})
    EXPECT_EQ(CompileWithNvrtc(MlpSource(square, shape).Text(), capability).status(),
              absl::OkStatus());
  shape.hidden += 4;
  EXPECT_THAT(CompileWithNvrtc(MlpSource(square, shape).Text(), 75).status().message(),
              HasSubstr("too much shared"));
}

TEST(Nvrtc, KeepsABinaryAndReplacesADamagedOne) {
  UELU_SKIP_WITHOUT_NVRTC();
  const testing::ScratchDir cache;
  const auto compile = [&] {
    return OrThrow(CompileWithNvrtc(GatherSource().Text(), 90, cache.path()));
  };
  const std::string binary = compile();
  const std::filesystem::path file = std::filesystem::directory_iterator(cache.path())->path();
  const auto written = last_write_time(file) - std::chrono::hours(1);
  last_write_time(file, written);
  EXPECT_EQ(compile(), binary);
  EXPECT_EQ(last_write_time(file), written);
  resize_file(file, 100);
  EXPECT_EQ(compile(), binary);
  EXPECT_GT(file_size(file), binary.size());
}

// One kernel's instructions that reach beyond a multiprocessor, each counted once. A wide access is
// one of 8 or 16 bytes.
struct Accesses {
  void Add(std::string_view line) {
    const int bytes = absl::StrContains(line, ".E.128")  ? 16
                      : absl::StrContains(line, ".E.64") ? 8
                                                         : 0;
    if (absl::StrContains(line, " LDG.")) {
      if (bytes == 16) in_16_byte_loads += bytes;
      if (stores == 0) in_wide_loads_ahead += bytes;
    } else if (absl::StrContains(line, " STG.")) {
      ++stores;
      if (bytes == 0) ++narrow_stores;
    } else if (absl::StrContains(line, " STL") || absl::StrContains(line, " LDL")) {
      uses_local_memory = true;
    }
  }

  int in_16_byte_loads = 0;     // bytes
  int in_wide_loads_ahead = 0;  // bytes that are asked for before the first store
  int stores = 0;
  int narrow_stores = 0;
  bool uses_local_memory = false;  // for an array, or for registers that spill
};

std::map<std::string, Accesses> Disassemble(const std::string& source, int capability = 90) {
  const testing::ScratchDir dir;
  const ProgramOutput listing = OrThrow(RunProgram(
      {"nvdisasm",
       {"--print-code", "--no-dataflow",
        dir.Write("kernels.cubin", OrThrow(CompileWithNvrtc(source, capability))).string()}}));
  if (!listing.exit.ok()) throw std::runtime_error(listing.err);
  std::map<std::string, Accesses> kernels;
  std::string kernel;
  for (std::string_view line : absl::StrSplit(listing.out, '\n')) {
    if (absl::ConsumePrefix(&line, ".text.")) kernel = line.substr(0, line.find(':'));
    if (!kernel.empty()) kernels[kernel].Add(line);
  }
  return kernels;
}

// `ahead` is what a thread should have under way before it stores, or 0 for a kernel that is not
// meant to move wide packs.
std::vector<std::string> SlowHabitsOf(const Accesses& kernel, int ahead) {
  constexpr int kScalarResults = 6;  // the most that a row has, which are PolyNorm's reductions
  std::vector<std::string> habits;
  if (kernel.uses_local_memory) habits.emplace_back("local memory");
  if (ahead == 0) return habits;
  if (kernel.in_16_byte_loads == 0) habits.emplace_back("no 16-byte load");
  if (kernel.in_wide_loads_ahead < ahead)
    habits.push_back(absl::StrCat(kernel.in_wide_loads_ahead, " bytes loaded ahead"));
  if (kernel.narrow_stores > kScalarResults) habits.emplace_back("narrow stores");
  return habits;
}

void ExpectFast(const Source& source, int capability, const std::map<std::string, int>& ahead) {
  const std::map<std::string, Accesses> kernels = Disassemble(source.Text(), capability);
  EXPECT_EQ(kernels.size(), ahead.size()) << source.defines;
  for (const auto& [name, bytes] : ahead)
    EXPECT_THAT(SlowHabitsOf(kernels.at(name), bytes), ElementsAre()) << name << "\n"
                                                                      << source.defines;
}

struct CardAndType {
  int capability;
  c10::ScalarType type;
};

// The oldest card, the H100, and the newest. A card before sm_80 has no bf16 products.
using OnEachCard = ::testing::TestWithParam<CardAndType>;
INSTANTIATE_TEST_SUITE_P(
    MachineCode, OnEachCard,
    ::testing::Values(CardAndType{75, c10::kFloat}, CardAndType{90, c10::kFloat},
                      CardAndType{90, c10::kBFloat16}, CardAndType{120, c10::kBFloat16}),
    [](const auto& test) {
      return absl::StrCat("sm_", test.param.capability, "_", c10::toString(test.param.type));
    });

// At the shipped models' sizes. Each expected figure is all that a thread reads of its rows.
TEST_P(OnEachCard, EveryKernelLoadsWidePacksAheadOfItsStoresAndSpillsNothing) {
  UELU_SKIP_WITHOUT_NVDISASM();
  const auto [card, type] = GetParam();
  const auto stored = static_cast<int>(c10::elementSize(type));
  // An activation's kernels load their next packs before they store this one's.
  for (const char* name : {"tuelu", "swiglu", "polynorm", "acon_c"}) {
    SCOPED_TRACE(name);
    const Formula formula = testing::ShippedFormula(name);
    const int inputs = formula::IsGated(formula) ? 2 : 1;
    ExpectFast(ActivationSource(CudaKernelsOf(formula), type, 1536), card,
               {{"forward", 2 * 16 * inputs}, {"backward", 2 * 16 * (inputs + 1)}});
  }
  for (const Source& norm :
       {NormSource(type, 384, 0, 0), NormSource(type, 192, 64, 0), NormSource(type, 192, 0, 64)}) {
    ExpectFast(
        norm, card,
        {{"add_and_norm", 12 * (4 + stored)}, {"add_and_norm_backward", 12 * (3 * 4 + stored)}});
  }
  const int angles = 2 * 4 * 16 / stored;
  ExpectFast(HeadsSource(type, 64, /*rotates=*/true), card,
             {{"split_heads", 32 + angles}, {"split_heads_backward", 64 + angles}});
  ExpectFast(SoftmaxSource(type, 128), card, {{"softmax", 32}, {"softmax_backward", 64}});
  ExpectFast(DropoutSource(type, 128), card, {{"dropout", 32}});
  ExpectFast(ColumnSumsSource(type, 384), card, {{"column_sums", 32}});
  ExpectFast(LossSource(type, 8000), card, {{"cross_entropy", 16 * stored}});
  ExpectFast(OptimisersSource(384 * 384), card,
             {{"adamw", 64}, {"muon_momentum", 32}, {"muon_update", 32}});
  ExpectFast(GatherSource(), card, {{"gather", 0}});
  ExpectFast(HistogramSource(), card, {{"histogram", 0}});
}

TEST(MachineCode, TheNarrowMlpSpillsNothing) {
  UELU_SKIP_WITHOUT_NVDISASM();
  for (const char* name : {"tuelu", "swiglu", "polynorm", "acon_c"}) {
    SCOPED_TRACE(name);
    const Formula formula = testing::ShippedFormula(name);
    ExpectFast(MlpSource(CudaKernelsOf(formula), {64, 96, formula::IsGated(formula)}), 90,
               {{"mlp", 0}, {"mlp_backward", 0}});
  }
}

// A team of kThreads shares these rows. The last is too long to hold, and so shows a second
// reading.
TEST(MachineCode, TheLossLoadsEachLogitOnce) {
  UELU_SKIP_WITHOUT_NVDISASM();
  const auto logits_loaded = [](c10::ScalarType type, Int64 classes) {
    const Accesses loss = Disassemble(LossSource(type, classes).Text()).at("cross_entropy");
    return loss.in_16_byte_loads / static_cast<int>(c10::elementSize(type)) * kThreads;
  };
  EXPECT_EQ(logits_loaded(c10::kFloat, 8192), 8192);
  EXPECT_EQ(logits_loaded(c10::kBFloat16, 8192), 8192);
  EXPECT_EQ(logits_loaded(c10::kBFloat16, 32768), 32768);
  constexpr int kPieces = 4;
  EXPECT_EQ(kPieces * logits_loaded(c10::kBFloat16, 65536), 2 * 65536);
}

TEST(MachineCode, ShowsTheHabitsOfASlowKernel) {
  UELU_SKIP_WITHOUT_NVDISASM();
  const std::map<std::string, Accesses> kernels = Disassemble(R"(
    extern "C" __global__ void scalar(const float* x, float* y) {
      for (int i = 0; i < 8; ++i) y[threadIdx.x + 32 * i] = x[threadIdx.x + 32 * i];
    }
    extern "C" __global__ void aliased(const float4* x, float4* y) {
      for (int i = 0; i < 4; ++i) y[threadIdx.x + 32 * i] = x[threadIdx.x + 32 * i];
    }
    extern "C" __global__ void indexed(const int* x, int* y) {
      int counts[256] = {};
      for (int i = 0; i < x[0]; ++i) ++counts[x[i]];
      y[threadIdx.x] = counts[threadIdx.x];
    })");
  EXPECT_THAT(SlowHabitsOf(kernels.at("scalar"), 16),
              ElementsAre("no 16-byte load", "0 bytes loaded ahead", "narrow stores"));
  EXPECT_THAT(SlowHabitsOf(kernels.at("aliased"), 64), ElementsAre("16 bytes loaded ahead"));
  EXPECT_THAT(SlowHabitsOf(kernels.at("indexed"), 0), ElementsAre("local memory"));
}

}  // namespace
}  // namespace uelu::cuda
