// Each kernel against its definition in double precision.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <utility>
#include <vector>

#include "sdk/train/backends/cpu/kernels/adamw.hpp"
#include "sdk/train/backends/cpu/kernels/arrange.hpp"
#include "sdk/train/backends/cpu/kernels/attention.hpp"
#include "sdk/train/backends/cpu/kernels/cross_entropy.hpp"
#include "sdk/train/backends/cpu/kernels/dropout.hpp"
#include "sdk/train/backends/cpu/kernels/layer_norm.hpp"
#include "sdk/train/backends/cpu/kernels/linear_map.hpp"
#include "sdk/train/backends/cpu/kernels/matmul.hpp"
#include "tests/sdk/train/backends/cpu/values.hpp"

namespace uelu::kernels {
namespace {

double DropoutFactor(const DropoutMask& mask, Index index) {
  std::uint32_t h = (mask.counter + static_cast<std::uint32_t>(index)) * DropoutMask::kSpread;
  h = (h ^ h >> 16 ^ mask.key) * DropoutMask::kFirstMix;
  h = (h ^ h >> 15) * DropoutMask::kSecondMix;
  return static_cast<std::int32_t>(h) < mask.threshold ? 0 : mask.scale;
}

const DropoutMask kMask = DropoutMask::Of(0.25, 0x1234'5678'FFFF'FFF0);

// Products of such values, and their sums, are exact in float32.
void ExpectExactProducts(std::unique_ptr<LinearMap> (*make)(),
                         Precision factors = Precision::kFloat32) {
  ForEachInstructionSet([&] {
    for (const auto& [rows, inputs, outputs] :
         {std::array{1, 1, 1}, {13, 21, 67}, {16, 64, 64}, {261, 9, 5}, {7, 261, 17}}) {
      Values x(rows, inputs, 0.37), weight(outputs, inputs), bias(1, outputs, 0.71);
      Values y(rows, outputs), dy(rows, outputs, 0.83), dx(rows, inputs), gradient = weight;
      const std::unique_ptr<LinearMap> map = make();
      map->Load(weight.view());
      map->Forward(x.view(factors), bias.data(), y.view());
      map->Backward(x.view(factors), dy.view(factors), dx.view(), gradient.view());
      ExpectEach(
          y,
          [&](Index r, Index o) {
            return bias(0, o) + SumOver(x.columns, [&](Index i) { return x(r, i) * weight(o, i); });
          },
          0);
      ExpectEach(
          dx,
          [&](Index r, Index i) {
            return SumOver(y.columns, [&](Index o) { return dy(r, o) * weight(o, i); });
          },
          0);
      ExpectEach(
          gradient,
          [&](Index o, Index i) {
            return weight(o, i) + SumOver(x.rows, [&](Index r) { return dy(r, o) * x(r, i); });
          },
          0);
    }
  });
}

TEST(Kernels, MultiplyInFloat32) { ExpectExactProducts(MakeFloat32Map); }
TEST(Kernels, MultiplyUnpacked) { ExpectExactProducts(MakeUnpackedFloat32Map); }
TEST(Kernels, MultiplyInEmulatedBf16) {
  ExpectExactProducts(MakeEmulatedBf16Map, Precision::kBf16);
}
TEST(Kernels, MultiplyInPairedBf16) { ExpectExactProducts(MakePairedBf16Map, Precision::kBf16); }
TEST(Kernels, MultiplyInBf16ByOneDnn) {
  if (!CpuHasBf16()) GTEST_SKIP() << "this CPU has no bf16 instructions";
  ExpectExactProducts(MakeOneDnnBf16Map, Precision::kBf16);
}

TEST(Kernels, TheCachesSizeChangesNoBit) {
  Values x(400, 129, 0.37), weight(130, 129), dy(400, 130, 0.83);
  for (float& value : x.floats) value /= 3;  // so that the order of a sum shows
  for (float& value : weight.floats) value /= 7;
  const auto products = [&](auto make, CacheFit fit) {
    const CacheFit usual = std::exchange(ChosenCacheFit(), fit);
    Values y(400, 130), dx(400, 129), gradient = weight;
    const std::unique_ptr<LinearMap> map = make();
    const Precision factors = make == MakeFloat32Map ? Precision::kFloat32 : Precision::kBf16;
    map->Load(weight.view());
    map->Forward(x.view(factors), nullptr, y.view());
    map->Backward(x.view(factors), dy.view(factors), dx.view(), gradient.view());
    ChosenCacheFit() = usual;
    return std::array{y.floats, dx.floats, gradient.floats};
  };
  ForEachInstructionSet([&] {
    for (const auto make : {MakeFloat32Map, MakePairedBf16Map}) {
      EXPECT_TRUE(products(make, {1 << 12, true}) == products(make, {1 << 20, false}));
    }
  });
}

TEST(Kernels, PackingEachBlockAtItsUseChangesNoBit) {
  // Both products are more than one block deep and wide.
  Values x(13, 401, 0.37), weight(790, 401), bias(1, 790), dy(13, 790, 0.83);
  for (float& value : weight.floats) value /= 7;  // so that the order of a sum shows
  const CacheFit usual = std::exchange(ChosenCacheFit(), {1 << 15, false});
  const auto products = [&](auto make) {
    Values y(13, 790), dx(13, 401), gradient = weight;
    const std::unique_ptr<LinearMap> map = make();
    map->Load(weight.view());
    map->Forward(x.view(), bias.data(), y.view());
    map->Backward(x.view(), dy.view(), dx.view(), gradient.view());
    return std::array{y.floats, dx.floats, gradient.floats};
  };
  ForEachInstructionSet(
      [&] { EXPECT_TRUE(products(MakeUnpackedFloat32Map) == products(MakeFloat32Map)); });
  ChosenCacheFit() = usual;
}

TEST(Kernels, TransposeAndSumColumns) {
  ForEachShape([](Index rows, Index columns) {
    Values x(rows, columns), turned(columns, rows, 1), sums(1, columns, 0);
    Transpose(x.view(), turned.view());
    AddColumnSums(x.view(), sums.data());
    ExpectEach(turned, [&](Index r, Index c) { return x(c, r); }, 0);
    ExpectEach(sums,
               [&](Index, Index c) { return SumOver(rows, [&](Index r) { return x(r, c); }); });
  });
}

TEST(Kernels, DropoutFollowsItsHash) {
  ForEachShape([](Index rows, Index columns) {
    Values x(rows, columns), y(rows, columns);
    Dropout(kMask, x.data(), y.data(), rows * columns);
    ExpectEach(y,
               [&](Index r, Index c) { return x(r, c) * DropoutFactor(kMask, r * columns + c); });
  });
}

TEST(Kernels, LayerNorm) {
  ForEachShape([](Index rows, Index n) {
    constexpr float kEpsilon = 0.01F;
    Values x(rows, n), weight(1, n, 0.3), bias(1, n, 0.9), y(rows, n), statistics(rows, 2);
    Values dy(rows, n, 1.7), dx(rows, n), by_weight(1, n, 0), by_bias(1, n, 0);
    LayerNormForward(x.view(), weight.data(), bias.data(), kEpsilon, y.view(), statistics.data());
    LayerNormBackward(x.view(), weight.data(), statistics.data(), dy.view(), dx.view(),
                      by_weight.data(), by_bias.data());

    std::vector<double> means, sds;
    for (Index r = 0; r < rows; ++r) {
      means.push_back(SumOver(n, [&](Index c) { return x(r, c); }) / n);
      sds.push_back(std::sqrt(
          SumOver(n, [&](Index c) { return std::pow(x(r, c) - means[r], 2); }) / n + kEpsilon));
    }
    const auto normal = [&](Index r, Index c) { return (x(r, c) - means[r]) / sds[r]; };
    const auto g = [&](Index r, Index c) { return dy(r, c) * weight(0, c); };
    ExpectEach(y, [&](Index r, Index c) { return normal(r, c) * weight(0, c) + bias(0, c); });
    ExpectEach(dx, [&](Index r, Index c) {
      const auto term = [&](Index k) { return g(r, k) * (1 + normal(r, k) * normal(r, c)); };
      return (g(r, c) - SumOver(n, term) / n) / sds[r];
    });
    ExpectEach(by_weight, [&](Index, Index c) {
      return SumOver(rows, [&](Index r) { return dy(r, c) * normal(r, c); });
    });
    ExpectEach(by_bias,
               [&](Index, Index c) { return SumOver(rows, [&](Index r) { return dy(r, c); }); });
  });
}

TEST(Kernels, LayerNormOfASum) {
  ForEachShape([](Index rows, Index n) {
    Values x(rows, n), added(rows, n, 0.2), weight(1, n, 0.3), statistics(rows, 2);
    Values sum(rows, n), y = added, expected(rows, n);
    LayerNormForward(x.view(), weight.data(), nullptr, 0.01F, y.view(), statistics.data(),
                     {y.view(), sum.view()});
    LayerNormForward(sum.view(), weight.data(), nullptr, 0.01F, expected.view(), statistics.data());
    ExpectEach(sum, [&](Index r, Index c) { return x(r, c) + added(r, c); });
    EXPECT_EQ(y.floats, expected.floats);

    Values dx(rows, n), by_weight(1, n, 0);
    LayerNormBackward(sum.view(), weight.data(), statistics.data(), x.view(), expected.view(),
                      by_weight.data(), nullptr);
    LayerNormBackward(sum.view(), weight.data(), statistics.data(), x.view(), dx.view(),
                      by_weight.data(), nullptr, {added.view()});
    ExpectEach(dx, [&](Index r, Index c) { return expected(r, c) + added(r, c); });
  });
}

TEST(Kernels, CrossEntropy) {
  ForEachShape([](Index rows, Index classes) {
    constexpr double kSmoothing = 0.1;
    const Values logits(rows, classes);
    Values gradient = logits;
    std::vector<Index> targets(rows);
    for (Index r = 0; r < rows; ++r) targets[r] = (5 * r + 2) % classes;
    const Score score = CrossEntropy(gradient.view(), targets.data(), kSmoothing, 0.5);

    const auto p = [&](Index r, Index c) {
      return 1 / SumOver(classes, [&](Index k) { return std::exp(logits(r, k) - logits(r, c)); });
    };
    const auto wanted = [&](Index r, Index c) {
      return kSmoothing / classes + (c == targets[r] ? 1 - kSmoothing : 0);
    };
    ExpectEach(gradient, [&](Index r, Index c) { return 0.5 * (p(r, c) - wanted(r, c)); });
    Score expected;
    for (Index r = 0; r < rows; ++r) {
      const float* row = &logits.floats[r * classes];
      expected += {-SumOver(classes, [&](Index c) { return wanted(r, c) * std::log(p(r, c)); }),
                   std::max_element(row, row + classes) - row == targets[r] ? 1 : 0, 1};
    }
    EXPECT_NEAR(score.MeanLoss(), expected.MeanLoss(), 1e-5);
    EXPECT_EQ(score.correct, expected.correct);
  });
}

TEST(Kernels, CrossEntropyLeavesOutAnIgnoredRow) {
  ForEachShape([](Index rows, Index classes) {
    Values gradient(rows, classes);
    const std::vector<Index> targets(rows, kIgnoredTarget);
    EXPECT_EQ(CrossEntropy(gradient.view(), targets.data(), 0.1, 0.5).loss, 0);
    ExpectEach(gradient, [](Index, Index) { return 0.0; });
  });
}

TEST(Kernels, GatherGradientsAndUpdate) {
  ForEachShape([](Index rows, Index columns) {
    const Values a(rows, columns), b(rows, columns, 0.2), start(rows, columns, 1.1);
    Values first = a, second = b, weight = start, m(rows, columns, 0), v(rows, columns, 0);
    const auto g = [&](Index r, Index c) { return a(r, c) + b(r, c); };
    EXPECT_NEAR(GatherGradients(std::array{first.data(), second.data()}, rows * columns),
                SumOver(rows * columns, [&](Index i) { return std::pow(g(0, i), 2); }), 1e-3);
    // The first step, at a rate of 0.25 and with a decay of 0.5.
    const AdamWStep step{0.9, 0.999, 1e-8, 1, 0.25 / 0.1, 1 / std::sqrt(0.001), 0.875};
    AdamW(step, weight.data(), first.data(), m.data(), v.data(), rows * columns);
    // The first step moves each weight by the learning rate, against its gradient's sign.
    ExpectEach(weight, [&](Index r, Index c) {
      return start(r, c) * 0.875 - 0.25 * g(r, c) / (std::abs(g(r, c)) + step.epsilon);
    });
    for (const Values* cleared : {&first, &second})
      ExpectEach(*cleared, [](Index, Index) { return 0; }, 0);
  });
}

void ExpectAttention(Index queries, Index keys, Index width, bool causal) {
  Values q(queries, width, 0.31), k(keys, width, 0.47), v(keys, width), y(queries, width);
  Values dq = q, dk = k, dv = v, dy(queries, width, 1.3), log_sums(queries, 1);
  const Head head{{q.view(), k.view(), v.view(), y.view()}, causal, kMask, log_sums.data()};
  AttentionForward(head);
  AttentionBackward(head, {dq.view(), dk.view(), dv.view(), dy.view()});

  const auto dot = [&](const Values& a, Index i, const Values& b, Index j) {
    return SumOver(width, [&](Index c) { return a(i, c) * b(j, c); });
  };
  const double scale = 1 / std::sqrt(width);
  std::vector<std::vector<double>> kept(queries, std::vector<double>(keys)), by_score = kept;
  for (Index i = 0; i < queries; ++i) {
    std::vector<double> p(causal ? i + 1 : keys);
    const Index seen = std::ssize(p);
    const double sum =
        SumOver(seen, [&](Index j) { return p[j] = std::exp(dot(q, i, k, j) * scale); });
    for (Index j = 0; j < seen; ++j) kept[i][j] = p[j] / sum * DropoutFactor(kMask, i * keys + j);
    const double mean = SumOver(seen, [&](Index j) { return kept[i][j] * dot(dy, i, v, j); });
    for (Index j = 0; j < seen; ++j) {
      by_score[i][j] = scale * (kept[i][j] * dot(dy, i, v, j) - p[j] / sum * mean);
    }
  }
  ExpectEach(y, [&](Index i, Index c) {
    return SumOver(keys, [&](Index j) { return kept[i][j] * v(j, c); });
  });
  ExpectEach(dq, [&](Index i, Index c) {
    return SumOver(keys, [&](Index j) { return by_score[i][j] * k(j, c); });
  });
  ExpectEach(dk, [&](Index j, Index c) {
    return SumOver(queries, [&](Index i) { return by_score[i][j] * q(i, c); });
  });
  ExpectEach(dv, [&](Index j, Index c) {
    return SumOver(queries, [&](Index i) { return kept[i][j] * dy(i, c); });
  });
}

TEST(Kernels, Attention) {
  ForEachInstructionSet([] {
    for (const bool causal : {false, true}) {
      ExpectAttention(1, 1, 1, causal);
      ExpectAttention(17, 17, 32, causal);
      ExpectAttention(99, 99, 5, causal);
    }
    ExpectAttention(1, 65, 12, false);
  });
}

}  // namespace
}  // namespace uelu::kernels
