// The kernels that are made from formulas, against the scalar oracle.
#include <ATen/ops/tensor.h>
#include <gmock/gmock.h>

#include "sdk/formula/graph/check.hpp"
#include "sdk/formula/graph/derivative.hpp"
#include "sdk/formula/graph/identity.hpp"
#include "tests/sdk/formula/edges.hpp"
#include "tests/sdk/formula/random_formula.hpp"
#include "tests/sdk/train/backends/cuda/gpus.hpp"
#include "tests/support/places.hpp"
#include "tests/support/recording_host.hpp"

namespace uelu::formula {
namespace {

using at::Tensor;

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
    const Tensor y = z.new_empty(z.sizes());
    cuda::ActivationArguments arguments{.z = z, .y = y};
    std::vector<Tensor> weights, sums;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      arguments.formula.weights[i] = weights.emplace_back(send(parameters[i]));
      arguments.formula.by_weight[i] = sums.emplace_back(z.new_zeros(std::ssize(parameters[i])));
    }
    program("forward", cuda::Grid::ByRows(z), arguments);
    value = FloatsOf(y);
    if (upstream.empty()) return;
    const Tensor by_y = send(upstream);
    const Tensor by_z = z.new_empty(z.sizes());
    const Tensor reductions = z.new_empty({kernels.reductions});
    arguments.by_y = by_y;
    arguments.by_z = by_z;
    arguments.formula.reductions = reductions;
    program("backward", cuda::Grid::ForSums(z), arguments);
    by_input = FloatsOf(by_z);
    by_last_parameter = FloatsOf(sums.back());
  }

  std::vector<float> value, by_input, by_last_parameter;
};

TEST(CudaKernels, RefuseATensorThatTheyWouldMisread) {
  const std::unique_ptr<cuda::Gpu> gpu = testing::TestGpu();
  gpu->Open();
  const Tensor here = at::tensor({1.0F, 2.0F, 3.0F, 4.0F}).view({2, 2});
  const Tensor there = here.to(gpu->device());
  EXPECT_EQ(cuda::Input(there.narrow(1, 1, 1)).stride, 2);
  for (const Tensor& wrong : {here, there.t(), there.to(at::kLong)})
    EXPECT_THROW(cuda::Input{wrong}, c10::Error);
}

TEST(Emulation, RefusesAMisalignedPackAsAGpuWould) {
  UELU_SKIP_ON_A_REAL_GPU();
  const std::unique_ptr<cuda::Gpu> gpu = testing::TestGpu();
  const cuda::Program program =
      gpu->Compile(cuda::ActivationSource(CudaKernelsOf(Parsed("z * z")), at::kFloat, 4).Text());
  const Tensor values = at::tensor(std::vector<float>(12, 3)).to(gpu->device());
  const auto square = [&](std::int64_t from, std::int64_t to) {
    const Tensor z = values.narrow(0, from, 4);
    program("forward", cuda::Grid::ByRows(z),
            cuda::ActivationArguments{.z = z, .y = values.narrow(0, to, 4)});
  };
  const auto refuses =
      ::testing::ThrowsMessage<std::logic_error>(::testing::HasSubstr("misaligned"));
  EXPECT_THAT([&] { square(1, 8); }, refuses);
  EXPECT_THAT([&] { square(0, 6); }, refuses);
  square(0, 8);
  EXPECT_EQ(FloatsOf(values).back(), 9);
}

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
