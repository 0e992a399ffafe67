// On bf16 arrays, each kernel must give its float32 result, rounded once.
#include <gtest/gtest.h>

#include <bit>

#include "sdk/train/backends/cpu/kernels/attention.hpp"
#include "sdk/train/backends/cpu/kernels/cross_entropy.hpp"
#include "sdk/train/backends/cpu/kernels/dropout.hpp"
#include "sdk/train/backends/cpu/kernels/layer_norm.hpp"
#include "sdk/train/backends/cpu/kernels/query_key.hpp"
#include "tests/sdk/train/backends/cpu/values.hpp"

namespace uelu::kernels {
namespace {

constexpr Precision kHalf = Precision::kBf16;

TEST(Bf16Kernels, RoundToTheNearestAndTiesToEven) {
  ForEachInstructionSet([] {
    Values x(1, 6);
    x.floats = {1 + 0x1p-8F,  1 + 0x3p-8F, 1 + 0x1.1p-8F,
                -1 - 0x1p-9F, INFINITY,    std::bit_cast<float>(0x7FFF'FFFFU)};
    std::vector<float> rounded = x.Round();
    EXPECT_TRUE(std::isnan(rounded.back()));
    rounded.pop_back();
    EXPECT_EQ(rounded, (std::vector<float>{1, 1 + 0x1p-6F, 1 + 0x1p-7F, -1, INFINITY}));
  });
}

TEST(Bf16Kernels, TransposeSumAndDrop) {
  ForEachShape([](Index rows, Index columns) {
    Values x(rows, columns), turned(columns, rows, 1), sums(1, columns, 0);
    Transpose(x.view(kHalf), turned.view(kHalf));
    turned.Widen();
    ExpectEach(turned, [&](Index r, Index c) { return x(c, r); }, 0);
    AddColumnSums(x.view(kHalf), sums.data());
    ExpectEach(sums,
               [&](Index, Index c) { return SumOver(rows, [&](Index r) { return x(r, c); }); });

    const DropoutMask mask = DropoutMask::Of(0.3, 7);
    Values exact = x;
    Dropout(mask, exact.data(), exact.data(), rows * columns);
    Dropout(mask, x.halves.data(), x.halves.data(), rows * columns);
    EXPECT_EQ(x.Widen(), exact.Round());
  });
}

TEST(Bf16Kernels, LayerNormOfASum) {
  ForEachShape([](Index rows, Index n) {
    Values x(rows, n), added(rows, n, 0.2), weight(1, n, 0.3), bias(1, n, 0.9), dy(rows, n, 1.7);
    const auto results = [&](Precision precision) {
      Values sum(rows, n), y(rows, n), statistics(rows, 2), dx(rows, n), by_added(rows, n);
      Values by_weight(1, n, 0), by_bias(1, n, 0);
      LayerNormForward(x.view(), weight.data(), bias.data(), 0.01F, y.view(precision),
                       statistics.data(), {added.view(precision), sum.view()});
      LayerNormBackward(sum.view(), weight.data(), statistics.data(), dy.view(precision), dx.view(),
                        by_weight.data(), by_bias.data(), {x.view(), by_added.view(precision)});
      const auto stored = precision == kHalf ? &Values::Widen : &Values::Round;
      return std::array{(y.*stored)(), (by_added.*stored)(), sum.floats,
                        dx.floats,     by_weight.floats,     by_bias.floats};
    };
    EXPECT_EQ(results(kHalf), results(Precision::kFloat32));
  });
}

TEST(Bf16Kernels, CrossEntropy) {
  ForEachShape([](Index rows, Index classes) {
    Values logits(rows, classes), exact = logits;
    std::vector<Index> targets(rows, classes / 2);
    if (rows > 1) targets[1] = kIgnoredTarget;
    EXPECT_EQ(CrossEntropy(logits.view(kHalf), targets.data(), 0.1, 0.5).loss,
              CrossEntropy(exact.view(), targets.data(), 0.1, 0.5).loss);
    EXPECT_EQ(logits.Widen(), exact.Round());
  });
}

TEST(Bf16Kernels, QkNormAndRotationRoundOnce) {
  ForEachShape([](Index rows, Index half) {
    Values table(rows, 2 * half, 0.2), scales(rows, 1), x(rows, 2 * half), exact = x;
    const QkTransform transform{scales.data(), 1e-5F, table.data()};
    QkTransformForward(transform, x.view(kHalf));
    QkTransformForward(transform, exact.view());
    EXPECT_EQ(x.Widen(), exact.Round());

    Values gradient(rows, 2 * half, 1.3), exact_gradient = gradient;
    QkTransformBackward(transform, x.view(kHalf), gradient.view(kHalf));
    QkTransformBackward(transform, exact.view(), exact_gradient.view());
    EXPECT_EQ(gradient.Widen(), exact_gradient.Round());
  });
}

// Attention also rounds within, so layers_test.cpp holds it to the reference's rounding.
TEST(Bf16Kernels, AttentionIsNearFloat32) {
  ForEachInstructionSet([] {
    for (const auto& [keys, width] : {std::array{1, 1}, {17, 32}, {99, 5}, {48, 6}}) {
      for (const bool causal : {false, true}) {
        const auto results = [&, keys = keys, width = width](Precision p) {
          Values q(keys, width, 0.31), k(keys, width, 0.47), v(keys, width), y(keys, width);
          Values dq = q, dk = k, dv = v, dy(keys, width, 1.3), log_sums(keys, 1);
          const Head head{{q.view(p), k.view(p), v.view(p), y.view(p)},
                          causal,
                          DropoutMask::Of(0.25, 7),
                          log_sums.data()};
          AttentionForward(head);
          AttentionBackward(head, {dq.view(p), dk.view(p), dv.view(p), dy.view(p)});
          std::array all{y, dq, dk, dv};
          for (Values& values : all) p == kHalf ? values.Widen() : values.Round();
          return all;
        };
        const auto exact = results(Precision::kFloat32), rounded = results(kHalf);
        for (std::size_t i = 0; i < exact.size(); ++i) ExpectEach(rounded[i], exact[i], 0x1p-6);
      }
    }
  });
}

}  // namespace
}  // namespace uelu::kernels
