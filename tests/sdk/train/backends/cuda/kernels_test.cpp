// The kernels that are made from formulas, against the scalar oracle.
#include <ATen/ops/tensor.h>
#include <gmock/gmock.h>

#include "sdk/formula/graph/derivative.hpp"
#include "sdk/formula/graph/identity.hpp"
#include "sdk/train/backends/cuda/layer_kernels.hpp"
#include "sdk/train/backends/cuda/mlp_kernels.hpp"
#include "sdk/train/backends/cuda/nvrtc.hpp"
#include "tests/sdk/formula/edges.hpp"
#include "tests/sdk/formula/random_formula.hpp"
#include "tests/sdk/train/backends/cuda/gpus.hpp"
#include "tests/support/places.hpp"
#include "tests/support/recording_host.hpp"

namespace uelu::formula {
namespace {

using at::Tensor;

bool LacksNvrtc() {
  return std::getenv("UELU_NVRTC") == nullptr &&
         absl::IsNotFound(cuda::CompileWithNvrtc("", 90).status());
}

TEST(Nvrtc, CompilesEveryKernel) {
  if (LacksNvrtc()) GTEST_SKIP() << "UELU_NVRTC is not set";
  for (const int capability : {75, 90, 120})
    EXPECT_THAT(OrThrow(cuda::CompileWithNvrtc(cuda::LayerKernels(), capability)),
                ::testing::StartsWith("\177ELF"));
  for (const auto& [name, activation] : testing::ShippedActivations()) {
    const std::string source = CudaKernelsOf(activation.formula).source +
                               cuda::MlpKernels({64, 96, IsGated(activation.formula)});
    EXPECT_EQ(cuda::CompileWithNvrtc(source, 90).status(), absl::OkStatus()) << name;
  }
  EXPECT_THAT(cuda::CompileWithNvrtc("oops", 90).status().message(),
              ::testing::HasSubstr("uelu.cu(1)"));
}

TEST(Nvrtc, ANarrowMlpIsTheWidestThatFitsInSharedMemory) {
  if (LacksNvrtc()) GTEST_SKIP() << "UELU_NVRTC is not set";
  const std::string functions = CudaKernelsOf(Parsed("z * z")).functions;
  cuda::MlpShape shape{32, 4, false};
  while (cuda::MlpShape{shape.width, shape.hidden + 4, false}.IsNarrow()) shape.hidden += 4;
  for (const int capability : {75, 120})
    EXPECT_EQ(cuda::CompileWithNvrtc(functions + cuda::MlpKernels(shape), capability).status(),
              absl::OkStatus());
  shape.hidden += 4;
  EXPECT_THAT(cuda::CompileWithNvrtc(functions + cuda::MlpKernels(shape), 75).status().message(),
              ::testing::HasSubstr("too much shared"));
}

TEST(Nvrtc, KeepsABinaryAndReplacesADamagedOne) {
  if (LacksNvrtc()) GTEST_SKIP() << "UELU_NVRTC is not set";
  const testing::ScratchDir cache;
  const auto compile = [&] {
    return OrThrow(cuda::CompileWithNvrtc(CudaKernelsOf(Parsed("z * z")).source, 90, cache.path()));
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

std::vector<float> FloatsOf(const Tensor& tensor) {
  const Tensor here = tensor.cpu();
  return {here.const_data_ptr<float>(), here.const_data_ptr<float>() + here.numel()};
}

// A formula's two kernels on one row. Its parameters must all be trainable, and unbounded.
struct OneRow {
  OneRow(const Formula& formula, const std::vector<float>& inputs,
         const std::vector<std::vector<float>>& parameters,
         const std::vector<float>& upstream = {}) {
    const std::unique_ptr<cuda::Gpu> gpu = testing::TestGpu();
    gpu->Open();
    const auto send = [&](const std::vector<float>& values) {
      return at::tensor(values).to(gpu->device());
    };
    const CudaKernels kernels = CudaKernelsOf(formula);
    const cuda::Program program = gpu->Compile(kernels.source);
    const Tensor z = send(inputs);
    std::vector<Tensor> arrays = {z,
                                  {},
                                  z.new_empty(z.sizes()),
                                  {},
                                  z.new_empty(z.sizes()),
                                  {},
                                  z.new_empty({kernels.reductions})};
    arrays.resize(kCudaLeadingArrays);
    for (const std::vector<float>& values : parameters)
      arrays.insert(arrays.end(), {send(values), z.new_zeros(std::ssize(values))});
    program({"forward", arrays});
    value = FloatsOf(arrays[2]);
    if (upstream.empty()) return;
    arrays[2] = send(upstream);
    program({.kernel = "backward", .arrays = arrays, .sums_of_a_block = 1});
    by_input = FloatsOf(arrays[4]);
    by_last_parameter = FloatsOf(arrays.back());
  }

  std::vector<float> value, by_input, by_last_parameter;
};

TEST(CudaKernels, DoEveryOperationRightAtTheEdges) {
  const Operands operands = EdgeOperands();
  for (const Operation& operation : Operations()) {
    if (operation.arity == 0 || IsReduction(operation.op)) continue;
    Formula formula = Single(operation);
    for (Parameter& parameter : formula.parameters) {
      parameter.kind = UELU_PARAMETER_TRAINABLE;
      parameter.scope = UELU_SCOPE_CHANNEL;
    }
    ExpectResults(operation, operands,
                  OneRow(formula, operands[0], {operands[1], operands[2]}).value);
  }
}

// On small whole numbers float32 is exact, in whatever order it adds.
TEST(CudaKernels, ComputeRandomFormulasExactly) {
  constexpr std::size_t kColumns = 37;
  std::vector<float> z, upstream;
  for (std::size_t i = 0; i < kColumns; ++i) {
    z.push_back(static_cast<float>(i * 5 % 7) - 3);
    upstream.push_back(static_cast<float>(i % 3) - 1);
  }
  std::vector<std::uint32_t> operations = ExactOperations();
  operations.push_back(UELU_OP_SUM);
  int left = 80;  // each takes a compilation
  EXPECT_TRUE(rc::check([&] {
    if (left == 0) return;
    const Formula formula = RandomFormula(operations, 16);
    RC_PRE(Check(formula).ok());
    const Derivatives graph = Differentiate(formula);
    const std::vector<double> all =
        EvaluateRow(graph.nodes, kColumns, [&](const UeluNode& leaf, std::size_t column) {
          return leaf.op == UELU_OP_PARAMETER
                     ? 2
                     : (leaf.operands[0] == kUpstream ? upstream : z)[column];
        });
    RC_PRE(std::ranges::all_of(all, [](double value) { return std::abs(value) < 1e5; }));
    --left;
    RC_LOG() << ToText(formula);
    const OneRow actual(formula, z, {{2}}, upstream);
    double by_parameter = 0;
    for (std::size_t i = 0; i < kColumns; ++i) {
      const double factor = graph.reads_upstream ? 1 : upstream[i];
      RC_ASSERT(actual.value[i] == all[graph.value * kColumns + i]);
      RC_ASSERT(actual.by_input[i] == factor * all[graph.by_input * kColumns + i]);
      by_parameter += factor * all[graph.by_parameter[0].value_or(0) * kColumns + i];
    }
    RC_ASSERT(actual.by_last_parameter[0] == by_parameter);
  }));
  EXPECT_EQ(left, 0);
}

}  // namespace
}  // namespace uelu::formula
