// The bf16 products against LibTorch's rounding and a product in double precision. The tolerance is
// float32's, so a factor left unrounded, another rounding or a sum kept in bf16 would fail.
#include <ATen/ops/arange.h>
#include <gtest/gtest.h>

#include <array>
#include <cstdint>

#include "sdk/train/backends/cpu/kernels/linear_map.hpp"
#include "sdk/train/backends/cpu/tensors.hpp"
#include "tests/support/instruction_sets.hpp"

namespace uelu::train {
namespace {

using at::Tensor;

Tensor Wave(std::int64_t rows, std::int64_t columns, double pace) {
  return at::arange(rows * columns).mul(pace).add(1).sin().view({rows, columns});
}

Tensor Rounded(const Tensor& values) { return values.to(at::kBFloat16).to(at::kDouble); }

// A sum's error is measured against the sizes of its terms, since they may cancel.
void ExpectSumOfProducts(const Tensor& actual, const Tensor& start, const Tensor& a,
                         const Tensor& b) {
  const Tensor expected = Rounded(a).mm(Rounded(b)).add(start);
  const Tensor size = Rounded(a).abs().mm(Rounded(b).abs()).add(start.abs());
  EXPECT_LE(expected.sub(actual).abs().div(size).max().item<double>(), 1e-5);
}

void ExpectRoundedFactorsAndFloat32Sums(kernels::LinearMap& map, std::int64_t rows,
                                        std::int64_t inputs, std::int64_t outputs) {
  SCOPED_TRACE(::testing::Message() << rows << " x " << inputs << " x " << outputs);
  const Tensor x = Wave(rows, inputs, 0.37);
  const Tensor weight = Wave(outputs, inputs, 0.59);
  const Tensor bias = Wave(1, outputs, 0.71);
  const Tensor dy = Wave(rows, outputs, 0.83);
  const Tensor earlier_gradient = Wave(outputs, inputs, 0.97);

  const Tensor y = Empty({rows, outputs});
  const Tensor dx = Empty({rows, inputs});
  const Tensor rounded_y = Empty(y.sizes(), at::kBFloat16);
  const Tensor rounded_dx = Empty(dx.sizes(), at::kBFloat16);
  const Tensor gradient = earlier_gradient.clone();
  map.Load(AsMatrix(weight));
  const auto multiply = [&](const Tensor& output, const Tensor& by_input, const Tensor& by_weight) {
    const Tensor input = x.to(at::kBFloat16);
    map.Forward(AsAnyMatrix(input), bias.const_data_ptr<float>(), AsAnyMatrix(output));
    map.Backward(AsAnyMatrix(input), AsAnyMatrix(dy.to(at::kBFloat16)), AsAnyMatrix(by_input),
                 AsMatrix(by_weight));
  };
  multiply(y, dx, gradient);
  multiply(rounded_y, rounded_dx, gradient.clone());

  // However deep the product is, only its whole sum is rounded.
  EXPECT_TRUE(rounded_y.equal(y.to(at::kBFloat16)));
  EXPECT_TRUE(rounded_dx.equal(dx.to(at::kBFloat16)));
  ExpectSumOfProducts(y, bias, x, weight.t());
  ExpectSumOfProducts(dx, Empty({1}).zero_(), dy, weight);
  ExpectSumOfProducts(gradient, earlier_gradient, dy.t(), x);
}

void ExpectBf16Products(std::unique_ptr<kernels::LinearMap> (*make)()) {
  testing::ForEachInstructionSet([&] {
    for (const auto& [rows, inputs, outputs] :
         {std::array{1, 1, 1}, {13, 21, 67}, {259, 131, 49}, {768, 128, 512}, {7, 1571, 803}}) {
      ExpectRoundedFactorsAndFloat32Sums(*make(), rows, inputs, outputs);
    }
  });
}

TEST(Bf16Map, RoundsTheFactorsAndSumsInFloat32) { ExpectBf16Products(kernels::MakePairedBf16Map); }

TEST(Bf16Map, IsTheSameWhenEmulated) { ExpectBf16Products(kernels::MakeEmulatedBf16Map); }

TEST(Bf16Map, IsTheSameByOneDnn) {
  if (!kernels::CpuHasBf16()) GTEST_SKIP() << "this CPU has no bf16 instructions";
  ExpectBf16Products(kernels::MakeOneDnnBf16Map);
}

}  // namespace
}  // namespace uelu::train
